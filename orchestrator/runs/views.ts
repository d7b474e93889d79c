import { z } from 'zod';
import { runShadersOf } from '../../core/layer/coverage.ts';
import { jobSpecSchema, sideSchema } from '../../core/protocol/job.ts';
import { type Progress, progressSchema } from '../../core/protocol/lease.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import { type Job, type JobDetail, type Run, runSchema } from '../../core/protocol/run.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import { describeStranding } from '../leases/stranded.ts';
import { notFound } from '../refusal.ts';
import type { Database } from '../store/database.ts';
import type { Prisma, Run as RunRow, TaskState, Verdict } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';

const JOB_PARTS = {
  changes: { orderBy: { position: 'asc' } },
  tasks: { orderBy: { slice: 'asc' }, include: { attempts: { orderBy: { fence: 'asc' } } } },
} satisfies Prisma.JobInclude;

type JobRow = Prisma.JobGetPayload<{ include: typeof JOB_PARTS }>;

const jobBaseSchema = z.object({ base: sideSchema });

/** Prisma reads each relation with a query of its own, and they must all see the same moment. */
const SNAPSHOT = { isolationLevel: 'RepeatableRead' } as const;

export async function describeRun(db: Database, id: string): Promise<Run> {
  const include = { jobs: { include: JOB_PARTS, orderBy: { id: 'asc' } } } as const;
  const run = await db.$transaction(
    (tx) => tx.run.findUnique({ where: { id }, include }),
    SNAPSHOT,
  );
  if (!run) throw notFound('run', id);
  const jobs = run.jobs.map((job) => summarise(job, run));
  return {
    id,
    repository: run.repositoryName,
    base: sideSchema.parse(run.base),
    head: sideSchema.parse(run.head),
    trust: run.trust,
    baseTrust: run.baseTrust,
    trigger: runSchema.shape.trigger.parse(run.trigger),
    priority: run.priority,
    parentId: run.parentId,
    state: run.state === 'awaitingApproval' ? 'awaiting-approval' : run.state,
    verdict: run.verdict,
    createdAt: run.createdAt.toISOString(),
    finishedAt: run.finishedAt?.toISOString() ?? null,
    notes: run.notes,
    jobs,
    shaders: runShadersOf(jobs),
  };
}

export async function describeJob(db: Database, id: string): Promise<JobDetail> {
  const query = { where: { id }, include: JOB_PARTS };
  const job = await db.$transaction((tx) => tx.job.findUnique(query), SNAPSHOT);
  if (!job) throw notFound('job', id);
  // Read apart, since pg prints a warning when three queries overlap in one transaction.
  const run = await db.run.findUniqueOrThrow({ where: { id: job.runId } });
  return {
    ...summarise(job, run),
    runId: run.id,
    repository: run.repositoryName,
    trust: run.trust,
    baseTrust: run.baseTrust,
    spec: jobSpecSchema.parse(job.spec),
  };
}

function summarise(job: JobRow, run: RunRow): Job {
  const { id, target, suite, required, tasks } = job;
  const { base } = jobBaseSchema.parse(job.spec);
  const done = tasks.filter(({ state }) => state === 'done').length;
  const attempts = tasks.flatMap((task) => task.attempts);
  return {
    id,
    target,
    suite,
    class: job.class,
    twin: job.twin ?? undefined,
    required,
    state: jobStateOf(job),
    progress: progressOf(job, run.trust),
    attempts: attempts.filter(({ ending }) => ending !== 'handedBack').length,
    slices: tasks.length > 1 ? { done, total: tasks.length } : undefined,
    base: run.trigger === 'nightly' ? base : undefined,
    result: resultOf(job),
    earlyResult: earlyResultOf(job),
  };
}

/** A job runs from its first slice to its last, also while it waits between two. */
export function jobStateOf(job: {
  verdict: Verdict | null;
  tasks: { state: TaskState }[];
}): Job['state'] {
  if (job.verdict) return 'done';
  if (job.tasks.some(({ state }) => state === 'cancelled')) return 'cancelled';
  return job.tasks.every(({ state }) => state === 'queued') ? 'queued' : 'running';
}

function earlyResultOf({ tasks }: JobRow): Job['earlyResult'] {
  const running = tasks.find(({ state }) => state === 'leased' || state === 'judging');
  const found = running?.attempts.at(-1)?.earlyResult;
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
  const stranded = job.class === null || queued.strandedSince !== null;
  return { activity: stranded ? describeStranding(job, trust) : 'waiting for a free device' };
}
