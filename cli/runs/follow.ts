import { setTimeout as delay } from 'node:timers/promises';
import pRetry from 'p-retry';
import { LabError, messageOf } from '../../core/errors.ts';
import type { Job, Run } from '../../core/protocol/run.ts';
import { describeProgress } from '../../core/reports/progress.ts';
import { UnreachableError } from '../client/connection.ts';
import type { LabClient } from '../client/lab-client.ts';
import { showProgress } from '../progress.ts';

const POLL_MS = 250;
const CANCEL_MS = 5000;

/** Long enough for an orchestrator to be restarted or upgraded. */
const OUTAGE = { maxRetryTime: 10 * 60_000, minTimeout: POLL_MS, maxTimeout: 2000 };

/** Asked before each call, since a local lab may come back on another port. */
export type FindLab = () => Promise<LabClient>;

/** Shows a run's progress until it ends. If `signal` aborts first, the run is cancelled. */
export async function followRun(findLab: FindLab, id: string, signal: AbortSignal): Promise<Run> {
  const progress = showProgress();
  const look = async (): Promise<Run> => (await findLab()).run(id, signal);
  try {
    for (;;) {
      const run = await pRetry(look, {
        ...OUTAGE,
        retries: Number.POSITIVE_INFINITY,
        signal,
        shouldRetry: ({ error }) => {
          progress.update(`${error.message} Trying again.`);
          return error instanceof UnreachableError;
        },
      });
      if (run.state === 'done' || run.state === 'cancelled') return run;
      progress.update(describeRun(run));
      await delay(POLL_MS, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    throw new LabError(`${messageOf(signal.reason)} ${await cancel(findLab, id)}`);
  } finally {
    progress.stop();
  }
}

async function cancel(findLab: FindLab, id: string): Promise<string> {
  try {
    const lab = await findLab();
    await lab.cancelRun(id, AbortSignal.timeout(CANCEL_MS));
    return 'The run was cancelled.';
  } catch (error) {
    return `Run ${id} could not be cancelled: ${messageOf(error)}`;
  }
}

function describeRun({ jobs }: Run): string {
  if (jobs.length === 0) return 'planning';
  const named = (job: Job): string => (jobs.length > 1 ? `${job.target}: ` : '');
  return jobs.map((job) => named(job) + describeJob(job)).join('; ');
}

function describeJob({ state, progress, result }: Job): string {
  return result?.verdict ?? (progress ? describeProgress(progress) : state);
}
