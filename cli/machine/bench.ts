import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { readCacheLimits } from '../../agent/bundles/retention.ts';
import { describeHost } from '../../agent/devices/host.ts';
import type { Bench } from '../../agent/job.ts';
import { buildVariables, keepToCores } from '../../agent/owner/cores.ts';
import { diskGate } from '../../agent/owner/disk.ts';
import { hoursGate } from '../../agent/owner/hours.ts';
import { idleGate } from '../../agent/owner/idle.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { keeperVariables } from '../../agent/platforms/process-tree.ts';
import { localTransport } from '../../agent/transports/local.ts';
import type { Remote } from '../../agent/transports/remote/remote.ts';
import { plainPath } from '../../filesystem/plain-path.ts';
import { agentFolder, modelsFolder } from './folders.ts';
import { type Kit, machineKit } from './kit.ts';
import { readOwnerSettings } from './owner-settings.ts';

/** This machine or a remote host, ready to build in a folder that the caller has locked. */
export async function machineBench(
  env: NodeJS.ProcessEnv,
  folder: string,
  signal: AbortSignal,
  remote?: Remote,
  equip = (): Promise<Kit> => machineKit(env, signal, remote?.host),
): Promise<Bench> {
  const limits = readCacheLimits(env);
  const owner = await readOwnerSettings(env);
  const jobs = buildVariables(owner, availableParallelism());
  await keepToCores(owner);
  const { toolchain, probe, layer } = await equip();
  // Builds run tested code too, so neither they nor the tests see a token.
  const variables = { ...hostVariables(env), ...jobs, ...keeperVariables(remote ? null : probe) };
  const transport = remote?.transport ?? localTransport(variables);
  const claims = [hoursGate(owner), idleGate(owner, transport)];
  return {
    site: {
      folder: plainPath(folder),
      bundles: join(agentFolder(env), 'bundles'),
      limits,
      toolchain,
      env: variables,
    },
    host: remote?.host ?? (await describeHost()),
    transport,
    modelsFolder: modelsFolder(env),
    probe,
    layer,
    owner,
    gates: [...claims, diskGate(folder, owner.disk), ...(remote?.gates ?? [])],
    claims,
  };
}
