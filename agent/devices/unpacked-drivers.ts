import type { Logger } from 'pino';
import { COMPILE_ONLY, compileOnlyLabel } from '../../core/devices/compile-only.ts';
import { type Device, isLavapipe } from '../../core/devices/device.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import type { Variables } from '../../core/variables.ts';
import type { Transport } from '../transports/transport.ts';
import { type ProbeReport, runProbe } from './probe.ts';

/** A driver of the Mesa in the data folder. A program with its variables sees only its one device. */
export interface UnpackedDriver {
  /** That device's id in the lab. */
  id: string;
  env: Variables;
}

/** What it takes to find a host's devices. */
export interface DeviceAccess {
  probe: string;
  transport: Transport;
  /** Asked anew each time, since set-up may run beside an agent. A remote host has none. */
  unpackedDrivers?: () => UnpackedDriver[];
}

export const CURRENT_LAVAPIPE = 'mesa/lavapipe';

const PATH_LISTS = ['LD_LIBRARY_PATH', 'LD_PRELOAD'];

/** A program's variables with the driver's. `inherited` are those that its host gives it. */
export function withDriver(
  env: Variables,
  driver: UnpackedDriver | undefined,
  inherited: Variables,
): Variables {
  const added = Object.entries(driver?.env ?? {}).map(([name, value]) => {
    const rest = PATH_LISTS.includes(name) && (env[name] ?? inherited[name]);
    return [name, rest ? `${value}:${rest}` : value];
  });
  return { ...env, ...Object.fromEntries(added) };
}

/** Whoever names a driver gets that one, and not vklab's lavapipe. */
export function namesDrivers(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.VK_DRIVER_FILES || env.VK_ICD_FILENAMES);
}

interface HostProbing {
  env?: Variables;
  signal: AbortSignal;
  /** An unpacked driver never changes, so the devices among these are not probed again. */
  known?: Device[];
  logger?: Pick<Logger, 'warn'>;
}

/** The system's devices, with the current lavapipe in place of its own, then the compile-only ones. */
export async function probeHost(access: DeviceAccess, probing: HostProbing): Promise<ProbeReport> {
  const { env = {}, signal, known = [], logger } = probing;
  const { loader, devices: ofSystem } = await runProbe(access.probe, access.transport, probing);
  const described = (access.unpackedDrivers?.() ?? []).map(
    (driver) =>
      known.find(({ id }) => id === driver.id) ??
      describeDevice(access, driver, signal).catch((error: unknown) => {
        if (!(error instanceof LabError) || signal.aborted) throw error;
        logger?.warn({ reason: `${driver.id}: ${messageOf(error)}` }, 'a device is left out');
        return [];
      }),
  );
  const unpacked = (await Promise.all(described)).flat();
  const current = !namesDrivers(env) && unpacked.find(({ id }) => id === CURRENT_LAVAPIPE);
  const devices = [
    ...ofSystem.map((device) => (current && isLavapipe(device) ? current : device)),
    ...unpacked.filter(({ compileOnly }) => compileOnly),
  ];
  return { loader, devices: devices.map((device, index) => ({ ...device, index })) };
}

async function describeDevice(
  { probe, transport }: DeviceAccess,
  driver: UnpackedDriver,
  signal: AbortSignal,
): Promise<Device> {
  const env = withDriver({}, driver, transport.env);
  const [device] = (await runProbe(probe, transport, { env, signal })).devices;
  if (!device) throw new LabError('Its driver lists no device.');
  const name = env[COMPILE_ONLY] ? compileOnlyLabel(env[COMPILE_ONLY]) : device.name;
  return { ...device, id: driver.id, name };
}
