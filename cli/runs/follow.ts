import { setTimeout as delay } from 'node:timers/promises';
import { Option } from 'commander';
import pRetry from 'p-retry';
import { LabError, messageOf } from '../../core/errors.ts';
import { pageUrl } from '../../core/protocol/page-urls.ts';
import { isOver, type Run } from '../../core/protocol/run.ts';
import { describeRunProgress } from '../../core/reports/progress.ts';
import { type LabClient, UnreachableError } from '../client/lab-client.ts';
import type { LabConnection } from '../lab/connection.ts';
import { showProgress } from '../output/progress.ts';
import { type ShaderFlags, saveShadersOfRun } from '../output/saved-shaders.ts';

const POLL_MS = 250;
const LAST_POLLS_MS = 50;
/** The lab judges what the running jobs have found before it answers. */
const CANCEL_MS = 30_000;

/** Long enough for an orchestrator to be restarted or upgraded. */
const OUTAGE = { maxRetryTime: 10 * 60_000, minTimeout: POLL_MS, maxTimeout: 2000 };

/** Work in a lab that a command waits for. */
export interface FollowedWork<State> {
  /** Such as `run`, for messages. */
  noun: string;
  id: string;
  read: (lab: LabClient, signal: AbortSignal) => Promise<State>;
  /** What it is busy with, or null once it has ended. */
  describe: (state: State) => string | null;
  cancel: (lab: LabClient, signal: AbortSignal) => Promise<unknown>;
  /** It is about to end, and worth asking for more often. */
  isEnding?: (state: State) => boolean;
  /** Why the rest of it is not worth waiting for, if that is so. */
  reasonToStop?: (state: State) => string | undefined;
}

/**
 * Shows the work's progress until it ends, and gives its last state. If the command is interrupted
 * first, the work is cancelled, and that state holds what it had found.
 */
export async function follow<State>(
  connection: LabConnection,
  work: FollowedWork<State>,
): Promise<State> {
  const { findLab, signal } = connection;
  const progress = showProgress();
  let why: string | undefined;
  try {
    while (why === undefined) {
      const state = await pRetry(async () => work.read(await findLab(), signal), {
        ...OUTAGE,
        retries: Number.POSITIVE_INFINITY,
        signal,
        shouldRetry: ({ error }) => {
          progress.update(`${error.message} Trying again.`);
          return error instanceof UnreachableError;
        },
      });
      const activity = work.describe(state);
      if (activity === null) return state;
      progress.update(activity);
      why = work.reasonToStop?.(state);
      const pause = work.isEnding?.(state) ? LAST_POLLS_MS : POLL_MS;
      if (why === undefined) await delay(pause, undefined, { signal });
    }
  } catch (error) {
    if (!signal.aborted) throw error;
    why = messageOf(signal.reason);
  } finally {
    progress.stop();
  }
  return cancel(connection, work, why);
}

async function cancel<State>(
  { findLab }: LabConnection,
  work: FollowedWork<State>,
  why: string,
): Promise<State> {
  const deadline = AbortSignal.timeout(CANCEL_MS);
  try {
    await work.cancel(await findLab(), deadline);
  } catch (error) {
    throw new LabError(
      `${why} The ${work.noun} ${work.id} could not be cancelled: ${messageOf(error)}`,
    );
  }
  console.error(`vklab: ${why} The ${work.noun} was cancelled.`);
  return work.read(await findLab(), deadline);
}

export interface FollowFlags extends ShaderFlags {
  failFast?: true;
}

export function failFastOption(): Option {
  return new Option('--fail-fast', 'cancel the run at its first confirmed regression');
}

/** A regression on an optional target does not decide the run. */
function firstRegression({ jobs }: Run): string | undefined {
  const isRed = jobs.some(
    (job) => job.required && (job.result ?? job.earlyResult)?.verdict === 'regression',
  );
  return isRed ? 'Stopped by --fail-fast.' : undefined;
}

/** Follows a run to its end, and saves the shaders that it blames. */
export async function followRun(
  connection: LabConnection,
  id: string,
  flags: FollowFlags,
): Promise<Run> {
  await connection.own(id);
  if (connection.address) console.error(`Watch it at ${pageUrl(connection.address, 'runs', id)}`);
  const ended = await follow(connection, {
    noun: 'run',
    id,
    read: (lab, signal) => lab.call('GET /api/runs/:id', { id, signal }),
    describe: (run) => (isOver(run) ? null : describeRunProgress(run)),
    isEnding: ({ jobs }) => jobs.length === 1 && jobs[0]?.progress?.activity === 'judging',
    reasonToStop: flags.failFast && firstRegression,
    cancel: (lab, signal) => lab.call('POST /api/runs/:id/cancel', { id, signal }),
  });
  await saveShadersOfRun(ended, await connection.findLab(), flags);
  return ended;
}
