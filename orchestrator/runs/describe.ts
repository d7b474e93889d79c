import * as z from 'zod';
import type { JobDetail } from '../../core/api/requests.ts';
import { describeSelector, selectorSchema } from '../../core/devices/selector.ts';
import { runShadersOf } from '../../core/layer/coverage.ts';
import { withAllSlices } from '../../core/planning/slice-progress.ts';
import {
  MAX_ACTIVITY_LENGTH,
  type Progress,
  progressSchema,
  sideSchema,
} from '../../core/protocol/job.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import type { Job, Run } from '../../core/protocol/run.ts';
import { type RunHeading, runHeadingSchema } from '../../core/protocol/run-list.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { notFound } from '../refusal.ts';
import { type Database, SNAPSHOT } from '../store/database.ts';
import type { Prisma, Task, TaskState, Verdict } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';

export const HEADING_PARTS = {
  omit: { options: true, config: true },
} satisfies Prisma.RunDefaultArgs;
export type RunHeadingRow = Prisma.RunGetPayload<typeof HEADING_PARTS>;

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
export function headingOf(run: RunHeadingRow): RunHeading {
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
  run: RunHeadingRow,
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
    const toldBy = ({ attempts }: typeof leased): Progress | null =>
      progressSchema.nullable().parse(attempts.at(-1)?.progress ?? null);
    const slices = job.tasks.map((task) => ({
      progress: task.state === 'queued' ? null : toldBy(task),
      isDone: task.state !== 'leased',
    }));
    return withAllSlices(toldBy(leased) ?? { activity: 'starting' }, slices);
  }
  if (first('judging')) return { activity: 'judging' };
  const queued = first('queued');
  if (!queued) return null;
  if (queued.awaitsBuild) return { activity: `waiting: ${queued.awaitsBuild}` };
  const stranded = job.class === null || queued.strandedSince !== null;
  const activity = stranded ? describeStranding(job, queued, trust) : 'waiting for a free device';
  return { activity };
}

/** What a task that no connected device can take is waiting for. */
function describeStranding(
  job: Pick<JobRow, 'class' | 'selector'>,
  { awaitsDrained, pause }: Pick<Task, 'awaitsDrained' | 'pause'>,
  trust: Trust,
): string {
  if (job.class === null) {
    const wanted = describeSelector(selectorSchema.parse(job.selector));
    return `waiting: no enrolled device fits this target, which wants ${wanted}`.slice(
      0,
      MAX_ACTIVITY_LENGTH,
    );
  }
  if (pause) return `waiting: a device of this class is paused: ${pause}`;
  if (awaitsDrained) return 'waiting: the devices of this class are drained';
  return trust === 'untrusted'
    ? 'waiting: no connected device of this class takes untrusted work'
    : 'waiting: no device of this class is connected';
}

const JOB_PARTS = {
  changes: { orderBy: { position: 'asc' } },
  tasks: TASK_PARTS,
} satisfies Prisma.JobInclude;

export async function describeRun(db: Database, id: string): Promise<Run> {
  const include = { jobs: { include: JOB_PARTS, orderBy: { id: 'asc' } } } as const;
  const run = await db.$transaction(
    (tx) => tx.run.findUnique({ where: { id }, include }),
    SNAPSHOT,
  );
  if (!run) throw notFound('run', id);
  const jobs = run.jobs.map((job) => withResults(job, run));
  return { ...headingOf(run), jobs, shaders: runShadersOf(jobs) };
}

export async function describeJob(db: Database, id: string): Promise<JobDetail> {
  const query = { where: { id }, include: JOB_PARTS };
  const job = await db.$transaction((tx) => tx.job.findUnique(query), SNAPSHOT);
  if (!job) throw notFound('job', id);
  // Read apart, since pg prints a warning when three queries overlap in one transaction.
  const run = await db.run.findUniqueOrThrow({ where: { id: job.runId } });
  return {
    ...withResults(job, run),
    runId: run.id,
    repository: run.repositoryName,
    trust: run.trust,
    baseTrust: run.baseTrust,
    spec: jobSpecSchema.parse(job.spec),
  };
}

function withResults(
  job: Prisma.JobGetPayload<{ include: typeof JOB_PARTS }>,
  run: RunHeadingRow,
): Job {
  return { ...describeJobState(job, run), result: resultOf(job), earlyResult: earlyResultOf(job) };
}
