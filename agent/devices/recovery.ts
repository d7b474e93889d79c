import type { Host } from '../../core/devices/device.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import type { HookCommand, OwnerSettings } from '../../core/owner/settings.ts';
import {
  type CheckOrder,
  type CheckReport,
  RECOVERIES,
  type Recovery,
  RISKS_REBOOTS,
} from '../../core/protocol/health.ts';
import { shellVariables } from '../platforms/host-variables.ts';
import { runProcess } from '../platforms/process.ts';
import type { PowerCycle } from '../transports/remote/remote-host.ts';
import { checkDevice } from './health-check.ts';
import type { DeviceAccess } from './unpacked-drivers.ts';

export interface RecoveryContext extends DeviceAccess {
  owner: OwnerSettings;
  host: Host;
}

/** Resolves with whether the device can be checked at once. */
type RecoveryStep = (deviceId: string, signal: AbortSignal) => Promise<boolean>;

const HOOK_MINUTES = 5;

/** The steps that the owner has given and allowed. A power cycle reboots too. */
function recoveryStepsOf({ owner: { hooks, allow }, host, transport }: RecoveryContext): {
  [Step in Recovery]?: RecoveryStep;
} {
  const byHook = (hook: HookCommand | undefined, staysUp: boolean): RecoveryStep | undefined =>
    hook &&
    (async (deviceId, signal) => {
      await runHook(hook, { VKLAB_DEVICE_ID: deviceId, VKLAB_DEVICE_HOST: host.name }, signal);
      return staysUp;
    });
  const byTransport: RecoveryStep = async (_deviceId, signal) => {
    await transport.reboot?.(signal);
    return true;
  };
  const reset = byHook(hooks.reset, true);
  if (!allow.reboots) return { reset };
  const reboot = byHook(hooks.reboot, false) ?? (transport.reboot && byTransport);
  return { reset, reboot, 'power-cycle': byHook(hooks.powerCycle, false) };
}

/** For a remote host that has frozen, and with it every device in it. */
export function powerCycleOf({ hooks, allow }: OwnerSettings): PowerCycle | undefined {
  const hook = allow.reboots ? hooks.powerCycle : undefined;
  return hook && ((host, signal) => runHook(hook, { VKLAB_DEVICE_HOST: host.name }, signal));
}

export function healthAbilities(context: RecoveryContext): string[] {
  const steps = recoveryStepsOf(context);
  const risks = context.owner.allow.reboots ? [RISKS_REBOOTS] : [];
  return [...RECOVERIES.filter((step) => steps[step]), ...risks];
}

/** Takes the step of recovery that an order names, if the owner allows it, and checks the device. */
export async function recoverAndCheck(
  context: RecoveryContext,
  { deviceId, recovery }: CheckOrder,
  signal: AbortSignal,
): Promise<CheckReport> {
  let failure = '';
  try {
    // No reset or reboot can mend a device that is not hardware.
    const isUnpacked = context.unpackedDrivers?.().some(({ id }) => id === deviceId);
    const step = recovery && !isUnpacked && recoveryStepsOf(context)[recovery];
    // A check that passed while the host was going down would bring it a task to lose.
    if (step && !(await step(deviceId, signal))) {
      return { outcome: 'inconclusive', detail: 'It is checked when its host is back.' };
    }
  } catch (error) {
    signal.throwIfAborted();
    failure = ` The ${recovery} before it failed. ${messageOf(error)}`;
  }
  const { outcome, detail } = await checkDevice(context, deviceId, signal);
  return { outcome, detail: detail + failure };
}

/** It runs on the agent's machine. The lab is told only its exit status, as it may print a secret. */
async function runHook(
  [file = '', ...args]: HookCommand,
  about: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const timeLimit = AbortSignal.timeout(HOOK_MINUTES * 60_000);
  const exit = await runProcess({
    file,
    args,
    env: { ...shellVariables(process.env), ...about },
    onLine: (line) => void process.stderr.write(`${line}\n`),
    signal: AbortSignal.any([signal, timeLimit]),
  });
  if (timeLimit.aborted) throw new LabError(`Its hook did not end in ${HOOK_MINUTES} minutes.`);
  if (exit.code !== 0) {
    throw new LabError(`Its hook ended with ${exit.signal ?? `exit code ${exit.code}`}.`);
  }
}
