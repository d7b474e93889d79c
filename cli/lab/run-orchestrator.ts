import { once } from 'node:events';
import { quote } from 'shlex';
import { tokenFile } from '../../orchestrator/local-lab-discovery.ts';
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

/**
 * How to use a lab that has just come up. It says where the tokens are, never what they are. A
 * server's output goes to a log that others read, so it is given no `signInLink`.
 */
export function startupMessage(
  url: string,
  lab: Omit<ServingOptions, 'logTo'>,
  signInLink?: string,
): string {
  const admin = tokenFile(lab.dataFolder, 'admin');
  const join = tokenFile(lab.dataFolder, 'join');
  const joining = lab.joinToken ? '' : `VKLAB_JOIN_TOKEN=$(cat ${quote(join)}) `;
  const loopback = /^(127\.|::1$|localhost$)/i.test(lab.host);
  return [
    `The lab is up at ${url}${loopback ? ', for this machine only (see --host)' : ''}`,
    `  Dashboard     ${signInLink ?? `${url}, and "vklab dashboard" prints a link that signs in`}`,
    `  API           ${url}/api/openapi.json`,
    `  Admin token   ${lab.adminToken ? 'as in VKLAB_TOKEN' : admin}`,
    `  Join token    ${lab.joinToken ? 'as in VKLAB_JOIN_TOKEN' : join}`,
    '  Submit a run  vklab run, in a ggml or llama.cpp checkout',
    `  Add an agent  ${joining}vklab agent --url ${url}`,
    '  Add a machine vklab invite NAME, which prints a command to paste there',
  ].join('\n');
}
