import { join } from 'node:path';
import {
  ensureNative,
  findNative,
  NATIVE_PARTS,
  type NativeLocation,
} from '../agent/devices/native-build.ts';
import type { Layer } from '../agent/layer/recorder.ts';
import { hostVariables } from '../agent/platforms/host-variables.ts';
import { LabError } from '../core/errors.ts';
import { dataFolder, installation } from './installation.ts';
import { findToolchain } from './setup/toolchain.ts';

/** The folder that holds all that this machine's agent keeps. */
export function agentFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), 'agent');
}

export function modelsFolder(env: NodeJS.ProcessEnv): string {
  return join(agentFolder(env), 'models');
}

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

async function ensurePart(
  part: NativeLocation['part'],
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<string> {
  const toolchain = await findToolchain(dataFolder(env));
  return ensureNative(nativeLocation(part, env), { toolchain, env: hostVariables(env), signal });
}

/** This machine's probe, which the first caller builds. */
export function machineProbe(env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<string> {
  return ensurePart('probe', env, signal);
}

/** This machine's Vulkan layer, which the first caller builds. A machine can work without one. */
export async function machineLayer(env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<Layer> {
  if (isSwitchedOff(env)) return SWITCHED_OFF;
  try {
    return { folder: await ensurePart('layer', env, signal) };
  } catch (error) {
    if (!(error instanceof LabError)) throw error;
    const cause = error.message.split('\n').find((line) => /error/i.test(line));
    return { problem: `it does not build on this machine${cause ? ` (${cause.trim()})` : ''}` };
  }
}

/** The same for a command that should start at once. */
export async function layerAtHand(env: NodeJS.ProcessEnv): Promise<Layer> {
  if (isSwitchedOff(env)) return SWITCHED_OFF;
  const folder = await findNative(nativeLocation('layer', env));
  return folder ? { folder } : { problem: 'it is not built yet, which `vklab setup` does' };
}

const SWITCHED_OFF = { problem: '`VKLAB_LAYER` is `off`' };

function isSwitchedOff(env: NodeJS.ProcessEnv): boolean {
  return env.VKLAB_LAYER?.trim().toLowerCase() === 'off';
}
