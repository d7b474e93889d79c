import { join } from 'node:path';
import { ensureProbe, type ProbeLocation } from '../agent/devices/probe-build.ts';
import { hostVariables } from '../agent/platforms/host-variables.ts';
import { dataFolder, installation } from './installation.ts';
import { findToolchain } from './setup/toolchain.ts';

/** The folder that holds all that this machine's agent keeps. */
export function agentFolder(env: NodeJS.ProcessEnv): string {
  return join(dataFolder(env), 'agent');
}

export function modelsFolder(env: NodeJS.ProcessEnv): string {
  return join(agentFolder(env), 'models');
}

export function probeLocation(env: NodeJS.ProcessEnv): ProbeLocation {
  return {
    sources: installation.native,
    folder: join(agentFolder(env), 'probe'),
    prebuilt: env.VKLAB_PROBE,
  };
}

/** This machine's probe, which the first caller builds. */
export async function machineProbe(env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<string> {
  const toolchain = await findToolchain(dataFolder(env));
  return ensureProbe(probeLocation(env), { toolchain, env: hostVariables(env), signal });
}
