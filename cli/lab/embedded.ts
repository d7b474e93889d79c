import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { savedToken, saveToken } from '../../agent/lease/credentials.ts';
import type { Orchestrator } from '../../orchestrator/orchestrator.ts';
import type { LabClient } from '../client/lab-client.ts';
import { agentFolder } from '../machine/folders.ts';
import { openOutput } from '../output/file.ts';
import { forgetOwnedRun, noteOwnedRun } from './abandoned-run.ts';
import {
  type AgentLaunch,
  AgentProcess,
  AgentRevokedError,
  waitForLastAgent,
} from './agent-process.ts';
import type { LabConnection } from './connection.ts';
import {
  type ServingOptions,
  startupMessage,
  untilAborted,
  withOrchestrator,
} from './run-orchestrator.ts';

export type EmbeddingOptions = Omit<ServingOptions, 'logTo' | 'onListening'> & {
  /** Lets the agent in again if it was revoked. */
  enrol?: boolean;
  refusesUntrusted?: boolean;
};

export interface EmbeddedLab extends LabConnection {
  /** Says how to use the lab, and returns when the user stops it. */
  stayUp: () => Promise<void>;
}

/**
 * Runs an orchestrator in this process and one agent beside it, for as long as `work` takes. Both
 * log to files. The caller holds the data folder's lock.
 */
export async function withEmbeddedLab<T>(
  options: EmbeddingOptions,
  signal: AbortSignal,
  work: (lab: EmbeddedLab) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const { dataFolder, refusesUntrusted } = options;
  const logTo = openOutput(newLog(dataFolder, 'orchestrator'), 'a');
  await waitForLastAgent(dataFolder, signal);
  const logFile = newLog(dataFolder, 'agent');
  let agent: AgentProcess | undefined;
  const startAgent = (invitation: Pick<AgentLaunch, 'url' | 'joinToken'>): AgentProcess => {
    agent = new AgentProcess({ ...invitation, dataFolder, logFile, refusesUntrusted });
    return agent;
  };

  async function serve(orchestrator: Orchestrator, client: LabClient): Promise<T> {
    const { url, joinToken, failure } = orchestrator;
    const starting = AbortSignal.any([signal, failure]);
    // Runs are planned from the enrolled devices, so none may come before the agent.
    await agent?.enrol(starting).catch(async (error: unknown) => {
      if (!(error instanceof AgentRevokedError)) throw error;
      if (!options.enrol) return;
      const invite = await client.callWithRetries('POST /api/tokens', {
        body: { kind: 'join', name: 'vklab up --enrol' },
      });
      await startAgent({ url, joinToken: invite.token }).enrol(starting);
      await keepCredential({ url, joinToken, dataFolder, logFile });
    });
    const ending = agent?.failure ?? failure;
    // A lab that was started for one run has no other agent to do it.
    const agentFailure = options.unlisted ? ending : unlessRevoked(ending);
    agentFailure.throwIfAborted();
    const lab = embeddedLabOf(options, client, [failure, agentFailure], signal);
    const result = await work(lab);
    if (!lab.signal.aborted) await forgetOwnedRun(dataFolder);
    return result;
  }

  // The two take about as long to start, so they do it side by side. The agent stops first.
  return withOrchestrator({ ...options, logTo, onListening: startAgent }, (orchestrator, client) =>
    serve(orchestrator, client).finally(() => agent?.stop()),
  ).finally(() => agent?.stop());
}

/** The next start may be on another port, and then finds the credential by the lab's join token. */
async function keepCredential(launch: AgentLaunch): Promise<void> {
  const folder = agentFolder({ VKLAB_DATA_DIR: launch.dataFolder });
  const token = await savedToken(folder, launch);
  if (token) await saveToken(folder, launch, token);
}

/** Aborts when the agent fails. A revoked agent only gets a message, since the lab serves others. */
function unlessRevoked(failure: AbortSignal): AbortSignal {
  const fatal = new AbortController();
  void untilAborted(failure).then(() => {
    const { reason } = failure;
    if (reason instanceof AgentRevokedError) console.error(`${reason.message} The lab serves on.`);
    else fatal.abort(reason);
  });
  return fatal.signal;
}

function embeddedLabOf(
  options: EmbeddingOptions,
  client: LabClient,
  failures: AbortSignal[],
  interrupted: AbortSignal,
): EmbeddedLab {
  const { dataFolder } = options;
  const signal = AbortSignal.any([interrupted, ...failures]);
  return {
    lab: client,
    address: options.unlisted ? null : client.url,
    findLab: async () => client,
    signal,
    own: (runId) => noteOwnedRun(dataFolder, runId),
    stayUp: async () => {
      console.error(startupMessage(client.url, options, (await client.signInLink()).url));
      console.error(`  Logs          orchestrator.log and agent.log in ${dataFolder}`);
      console.error('Ctrl-C stops it.');
      await untilAborted(signal);
      if (!interrupted.aborted) throw signal.reason;
    },
  };
}

/** Keeps the previous start's log as NAME.log.1, and drops the one before that. */
function newLog(dataFolder: string, name: string): string {
  const file = join(dataFolder, `${name}.log`);
  if (existsSync(file)) renameSync(file, `${file}.1`);
  return file;
}
