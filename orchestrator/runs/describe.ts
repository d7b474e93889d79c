import * as z from 'zod';
import type { Progress } from '../../core/protocol/job.ts';
import { progressSchema, sideSchema } from '../../core/protocol/job.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import type { Job } from '../../core/protocol/run.ts';
import { type RunHeading, runHeadingSchema } from '../../core/protocol/run-list.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { describeStranding } from '../leases/stranded-tasks.ts';
import type { Prisma, TaskState, Verdict } from '../store/generated/client.ts';

export const HEADING_PARTS = {
  omit: { options: true, config: true },
} satisfies Prisma.RunDefaultArgs;
export type HeadingRow = Prisma.RunGetPayload<typeof HEADING_PARTS>;

export const TASK_PARTS = {
  orderBy: { slice: 'asc' },
  include: { attempts: { orderBy: { fence: 'asc' } } },
} satisfies Prisma.Job$tasksArgs;

type JobRow = Prisma.JobGetPayload<{
  omit: { result: true };
  include: { tasks: typeof TASK_PARTS };
}>;

const jobBaseSchema = z.object({ base: sideSchema });

/** A run without its jobs. */
export function headingOf(run: HeadingRow): RunHeading {
  return runHeadingSchema.parse({
    ...run,
    repository: run.repositoryName,
    state: run.state === 'awaitingApproval' ? 'awaiting-approval' : run.state,
    createdAt: run.createdAt.toISOString(),
    finishedAt: run.finishedAt?.toISOString() ?? null,
  });
}

/** A job without its results. */
export function describeJobState(
  job: JobRow,
  run: HeadingRow,
): Omit<Job, 'result' | 'earlyResult'> {
  const { id, target, suite, required, tasks } = job;
  const { base } = jobBaseSchema.parse(job.spec);
  const done = tasks.filter(({ state }) => state === 'done').length;
  const attempts = tasks.flatMap((task) => task.attempts);
  return {
    id,
    target,
    suite,
    kind: suiteNamed(suite).kind,
    class: job.class,
    twin: job.twin ?? undefined,
    required,
    state: jobStateOf(job),
    progress: progressOf(job, run.trust),
    attempts: attempts.filter(isTry).length,
    slices: tasks.length > 1 ? { done, total: tasks.length } : undefined,
    base: run.trigger === 'nightly' ? base : undefined,
  };
}

/** An attempt that was handed back, or only built, or ran something else, did not try the job. */
function isTry({ ending, isAside }: JobRow['tasks'][number]['attempts'][number]): boolean {
  return ending !== 'handedBack' && ending !== 'built' && !isAside;
}

/** A job runs from its first slice to its last, also while it waits between two. */
function jobStateOf(job: { verdict: Verdict | null; tasks: { state: TaskState }[] }): Job['state'] {
  if (job.verdict) return 'done';
  if (job.tasks.some(({ state }) => state === 'cancelled')) return 'cancelled';
  return job.tasks.every(({ state }) => state === 'queued') ? 'queued' : 'running';
}

/** It stands until the job has its result, also once its slice is done or its attempt is lost. */
export function earlyResultOf({ tasks, verdict }: JobRow): Job['earlyResult'] {
  if (verdict) return undefined;
  const found = tasks
    .flatMap(({ attempts }) => attempts)
    .findLast(({ earlyResult, ending }) => earlyResult && ending !== 'withdrawn')?.earlyResult;
  return found ? jobResultSchema.parse(found) : undefined;
}

function progressOf(job: JobRow, trust: Trust): Progress | null {
  const first = (state: TaskState): JobRow['tasks'][number] | undefined =>
    job.tasks.find((task) => task.state === state);
  const leased = first('leased');
  if (leased) {
    return progressSchema.parse(leased.attempts.at(-1)?.progress ?? { activity: 'starting' });
  }
  if (first('judging')) return { activity: 'judging' };
  const queued = first('queued');
  if (!queued) return null;
  if (queued.awaitsBuild) return { activity: `waiting: ${queued.awaitsBuild}` };
  const stranded = job.class === null || queued.strandedSince !== null;
  const activity = stranded ? describeStranding(job, queued, trust) : 'waiting for a free device';
  return { activity };
}
