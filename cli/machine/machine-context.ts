import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { readCacheLimits } from '../../agent/cache/retention.ts';
import type { AgentContext } from '../../agent/context.ts';
import { describeHost } from '../../agent/devices/host.ts';
import { hoursCheck, idleCheck } from '../../agent/owner/availability.ts';
import { buildVariables, keepToCores } from '../../agent/owner/cpu-limit.ts';
import { diskCheck } from '../../agent/owner/disk-limit.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { jobObjectVariables } from '../../agent/platforms/process-tree.ts';
import { localTransport } from '../../agent/transports/local.ts';
import type { RemoteHost } from '../../agent/transports/remote/remote-host.ts';
import { toolSafePath } from '../../filesystem/tool-safe-path.ts';
import { type BuildTools, machineBuildTools } from './build-tools.ts';
import { agentFolder, modelsFolder } from './folders.ts';
import { readOwnerSettings } from './owner-settings.ts';
import { findUnpackedDrivers } from './unpacked-mesa.ts';

/** This machine or a remote host, ready to build in a folder that the caller has locked. */
export async function createMachineContext(
  env: NodeJS.ProcessEnv,
  folder: string,
  signal: AbortSignal,
  remote?: RemoteHost,
  getTools = (): Promise<BuildTools> => machineBuildTools(env, signal, remote?.host),
): Promise<AgentContext> {
  const limits = readCacheLimits(env);
  const owner = await readOwnerSettings(env);
  const jobs = buildVariables(owner, availableParallelism());
  await keepToCores(owner);
  const { toolchain, probe, layer } = await getTools();
  // Builds run tested code too, so neither they nor the tests see a token.
  const variables = {
    ...hostVariables(env),
    ...jobs,
    ...jobObjectVariables(remote ? null : probe),
  };
  const transport = remote?.transport ?? localTransport(variables);
  const ownerChecks = [hoursCheck(owner), idleCheck(owner, transport)];
  return {
    site: {
      folder: toolSafePath(folder),
      bundles: join(agentFolder(env), 'bundles'),
      limits,
      toolchain,
      env: variables,
    },
    host: remote?.host ?? (await describeHost()),
    transport,
    modelsFolder: modelsFolder(env),
    probe,
    unpackedDrivers: remote ? undefined : () => findUnpackedDrivers(env),
    layer,
    owner,
    pauseChecks: [...ownerChecks, diskCheck(folder, owner.disk), ...(remote?.pauseChecks ?? [])],
    ownerChecks,
  };
}
