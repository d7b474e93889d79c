import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import type { LabClient } from '../client/lab-client.ts';
import { openOutput } from '../output/file.ts';
import { AgentProcess, waitForLastAgent } from './agent-process.ts';
import { directionsTo } from './directions.ts';
import { noteOwnedRun } from './owned-run.ts';
import { type ServingOptions, untilAborted, withOrchestrator } from './serving.ts';
import type { Venue } from './venue.ts';

export type EmbeddingOptions = Omit<ServingOptions, 'logTo'>;

export interface EmbeddedLab extends Venue {
  /** Says how to use the lab, and returns when the user stops it. */
  stayUp: () => Promise<void>;
}

/**
 * Runs an orchestrator in this process and one agent beside it, for as long as `work` takes. Both
 * log to files. The caller holds the data folder's lock.
 */
export function withEmbeddedLab<T>(
  options: EmbeddingOptions,
  signal: AbortSignal,
  work: (lab: EmbeddedLab) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const { dataFolder } = options;
  const logTo = openOutput(newLog(dataFolder, 'orchestrator'), 'a');
  return withOrchestrator({ ...options, logTo }, async ({ url, joinToken, failure }, client) => {
    await waitForLastAgent(dataFolder, signal);
    const logFile = newLog(dataFolder, 'agent');
    const agent = new AgentProcess({ url, joinToken, dataFolder, logFile });
    try {
      // Runs are planned from the enrolled devices, so none may come before the agent.
      await agent.enrolled(AbortSignal.any([signal, failure]));
      return await work(operate(options, client, [failure, agent.failure], signal));
    } finally {
      await agent.stop();
    }
  });
}

function operate(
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
      console.error(directionsTo(client.url, options, (await client.signInLink()).url));
      console.error(`  Logs          orchestrator.log and agent.log in ${dataFolder}`);
      console.error('Ctrl-C stops it.');
      await untilAborted(signal);
      if (!interrupted.aborted) throw signal.reason;
    },
  };
}

/** The log of the start before is kept beside it, and older ones go. */
function newLog(dataFolder: string, name: string): string {
  const file = join(dataFolder, `${name}.log`);
  if (existsSync(file)) renameSync(file, `${file}.1`);
  return file;
}
