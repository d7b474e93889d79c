import { join } from 'node:path';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import {
  ensureNative,
  findNative,
  type LayerLocation,
  NATIVE_PARTS,
  type NativeLocation,
  type NativeParts,
} from '../../agent/toolchains/build-probe-and-layer.ts';
import type { Toolchain } from '../../agent/toolchains/toolchain.ts';
import type { Host } from '../../core/devices/device.ts';
import { platformOf } from '../../core/devices/platform.ts';
import { InputError, LabError } from '../../core/errors.ts';
import { dataFolder, installation } from '../installation.ts';
import { agentFolder } from './folders.ts';
import { findToolchainFor } from './toolchain.ts';

type Target = Pick<Host, 'os' | 'arch'>;

export function nativeLocation(
  part: NativeLocation['part'],
  env: NodeJS.ProcessEnv,
): NativeLocation {
  return {
    part,
    sources: installation.native,
    folder: join(agentFolder(env), part),
    prebuilt: env[NATIVE_PARTS[part].variable],
  };
}

/** What this machine builds with, for itself or for a remote host. */
async function machineToolchain(env: NodeJS.ProcessEnv, remote?: Target): Promise<Toolchain> {
  const platform = platformOf(remote ?? { os: process.platform, arch: process.arch });
  const toolchain = await findToolchainFor(platform, dataFolder(env), hostVariables(env));
  if ('problem' in toolchain) throw new InputError(toolchain.problem);
  return toolchain;
}

async function ensurePart(
  part: NativeLocation['part'],
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  remote: Target | undefined,
): Promise<string> {
  const location = nativeLocation(part, env);
  const prebuilt = location.prebuilt && (await findNative(location));
  if (prebuilt) return prebuilt;
  const toolchain = await machineToolchain(env, remote);
  const building = { toolchain, env: hostVariables(env), signal };
  return ensureNative({ ...location, platform: toolchain.platform }, building);
}

/** The probe for this machine or a remote host, which the first caller builds. */
export function machineProbe(
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  remote?: Target,
): Promise<string> {
  return ensurePart('probe', env, signal, remote);
}

/** The same for the Vulkan layer. A host can work without one. */
export async function machineLayer(
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  remote?: Target,
): Promise<LayerLocation> {
  if (isSwitchedOff(env)) return SWITCHED_OFF;
  try {
    return { folder: await ensurePart('layer', env, signal, remote) };
  } catch (error) {
    if (!(error instanceof LabError)) throw error;
    const cause = error.message.split('\n').find((line) => /error/i.test(line));
    return { problem: `it does not build on this machine${cause ? ` (${cause.trim()})` : ''}` };
  }
}

/** All that a host needs of a compiler: the toolchain, and the native parts made with it. */
export interface BuildTools extends NativeParts {
  toolchain: Toolchain;
}

export async function machineBuildTools(
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
  remote?: Target,
): Promise<BuildTools> {
  const toolchain = await machineToolchain(env, remote);
  const [probe, layer] = await Promise.all([
    machineProbe(env, signal, remote),
    machineLayer(env, signal, remote),
  ]);
  return { toolchain, probe, layer };
}

/** Builds nothing, for a command that should start at once. */
export async function layerIfBuilt(env: NodeJS.ProcessEnv): Promise<LayerLocation> {
  if (isSwitchedOff(env)) return SWITCHED_OFF;
  const folder = await findNative(nativeLocation('layer', env));
  return folder ? { folder } : { problem: 'it is not built yet, which `vklab setup` does' };
}

/** The parts that VKLAB_PROBE and VKLAB_LAYER name or switch off. Nothing is built. */
export async function prebuiltParts(env: NodeJS.ProcessEnv): Promise<Partial<NativeParts>> {
  const named = async (part: NativeLocation['part']): Promise<string | undefined> => {
    const location = nativeLocation(part, env);
    return (location.prebuilt && (await findNative(location))) || undefined;
  };
  const probe = await named('probe');
  if (isSwitchedOff(env)) return { probe, layer: SWITCHED_OFF };
  const folder = await named('layer');
  return { probe, layer: folder === undefined ? undefined : { folder } };
}

const SWITCHED_OFF = { problem: '`VKLAB_LAYER` is `off`' };

function isSwitchedOff(env: NodeJS.ProcessEnv): boolean {
  return env.VKLAB_LAYER?.trim().toLowerCase() === 'off';
}
