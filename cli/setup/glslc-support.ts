import { rm } from 'node:fs/promises';
import { probeHost } from '../../agent/devices/unpacked-drivers.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { ensureNative, findNative } from '../../agent/toolchains/build-probe-and-layer.ts';
import { glslcExtensions } from '../../agent/toolchains/toolchain.ts';
import { localTransport } from '../../agent/transports/local.ts';
import { untestedCapabilities } from '../../core/devices/capabilities.ts';
import { type Device, isSoftware } from '../../core/devices/device.ts';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { dataFolder } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { machineProbe, nativeLocation } from '../machine/build-tools.ts';
import { findOwnTools, findToolchain } from '../machine/toolchain.ts';
import { findUnpackedDrivers } from '../machine/unpacked-mesa.ts';
import { findMicromamba } from './current-glslc.ts';
import { findGlslc } from './detection.ts';

export interface GlslcSupport extends Pick<Device, 'name' | 'type'> {
  /** The device's capabilities that this machine's glslc can't build shaders for. */
  untested: string[];
}

/** What becomes of a probe that had to be built. A command that changes nothing discards it. */
export type NewProbe = 'keep' | 'discard';

export async function checkGlslcSupport(
  env: NodeJS.ProcessEnv,
  newProbe: NewProbe,
): Promise<GlslcSupport[]> {
  const devices = await listDevices(env, newProbe);
  const glslc = findGlslc({ env, own: findOwnTools(dataFolder(env)) });
  const known = glslc ? await glslcExtensions(glslc, localTransport(hostVariables(env))) : [];
  return devices.map((device) => ({
    name: device.name,
    type: device.type,
    // Nobody runs a model on a software device's fast paths.
    untested: isSoftware(device) ? [] : untestedCapabilities(device, known),
  }));
}

export function describeGaps(devices: GlslcSupport[]): string[] {
  return devices
    .filter(({ untested }) => untested.length > 0)
    .map(({ name, untested }) => `glslc is too old for ${name}. Untested: ${untested.join(', ')}.`);
}

export function adviseOnGaps(env: NodeJS.ProcessEnv): string {
  const advice = '`vklab setup` takes a current glslc from conda-forge';
  return findMicromamba(env) ? `${advice}.` : `${advice} once micromamba is on the PATH.`;
}

async function listDevices(env: NodeJS.ProcessEnv, newProbe: NewProbe): Promise<Device[]> {
  const signal = interruption();
  const variables = hostVariables(env);
  const host = {
    transport: localTransport(variables),
    unpackedDrivers: () => findUnpackedDrivers(env),
  };
  const ask = async (probe: string): Promise<Device[]> =>
    (await probeHost({ ...host, probe }, { signal })).devices;

  const location = nativeLocation('probe', env);
  if (newProbe === 'keep' || (await findNative(location))) {
    return ask(await machineProbe(env, signal));
  }
  const folder = await makeTemporaryFolder('probe');
  try {
    const building = { toolchain: await findToolchain(dataFolder(env)), env: variables, signal };
    return await ask(await ensureNative({ ...location, folder }, building));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
