import { once } from 'node:events';
import { tokenFile } from '../../orchestrator/local-lab.ts';
import {
  type Orchestrator,
  type OrchestratorOptions,
  startOrchestrator,
} from '../../orchestrator/orchestrator.ts';
import { LabClient } from '../client/lab-client.ts';
import { installation, version } from '../installation.ts';
import { cancelAbandonedRun } from './abandoned-run.ts';

export type ServingOptions = Omit<
  OrchestratorOptions,
  'migrations' | 'dashboard' | 'agentFile' | 'version'
>;

/** Runs an orchestrator for as long as `work` takes. The caller holds the data folder's lock. */
export async function withOrchestrator<T>(
  options: ServingOptions,
  work: (orchestrator: Orchestrator, client: LabClient) => Promise<T>,
): Promise<T> {
  const { migrations, dashboard, agentFile } = installation;
  const installed = { migrations, dashboard, agentFile, version: version() };
  const orchestrator = await startOrchestrator({ ...options, ...installed });
  try {
    const { url, adminToken: token } = orchestrator;
    const tokenSource = options.adminToken ? 'VKLAB_TOKEN' : tokenFile(options.dataFolder, 'admin');
    const client = new LabClient({ url, token, tokenSource });
    await cancelAbandonedRun(options.dataFolder, client);
    return await work(orchestrator, client);
  } finally {
    await orchestrator.close();
  }
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
