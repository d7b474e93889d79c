import { jobSpecSchema, sideSchema } from '../../core/protocol/job.ts';
import { type Progress, progressSchema } from '../../core/protocol/lease.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import { type Job, type JobDetail, type Run, runSchema } from '../../core/protocol/run.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import { describeStranding } from '../leases/stranded.ts';
import { notFound } from '../refusal.ts';
import type { Database } from '../store/database.ts';
import type { Prisma, TaskState } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';

const JOB_PARTS = {
  changes: { orderBy: { position: 'asc' } },
  task: { include: { attempts: { orderBy: { fence: 'asc' } } } },
} satisfies Prisma.JobInclude;

type JobRow = Prisma.JobGetPayload<{ include: typeof JOB_PARTS }>;

const JOB_STATES = {
  queued: 'queued',
  leased: 'running',
  judging: 'running',
  done: 'done',
  cancelled: 'cancelled',
} as const satisfies Record<TaskState, Job['state']>;

/** Prisma reads each relation with a query of its own, and they must all see the same moment. */
const SNAPSHOT = { isolationLevel: 'RepeatableRead' } as const;

export async function describeRun(db: Database, id: string): Promise<Run> {
  const include = { jobs: { include: JOB_PARTS, orderBy: { id: 'asc' } } } as const;
  const run = await db.$transaction(
    (tx) => tx.run.findUnique({ where: { id }, include }),
    SNAPSHOT,
  );
  if (!run) throw notFound('run', id);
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
    jobs: run.jobs.map((job) => summarise(job, run.trust)),
  };
}

export async function describeJob(db: Database, id: string): Promise<JobDetail> {
  const query = { where: { id }, include: JOB_PARTS };
  const job = await db.$transaction((tx) => tx.job.findUnique(query), SNAPSHOT);
  if (!job) throw notFound('job', id);
  // Read apart, since pg prints a warning when three queries overlap in one transaction.
  const run = await db.run.findUniqueOrThrow({ where: { id: job.runId } });
  return {
    ...summarise(job, run.trust),
    runId: run.id,
    repository: run.repositoryName,
    trust: run.trust,
    baseTrust: run.baseTrust,
    spec: jobSpecSchema.parse(job.spec),
  };
}

function summarise(job: JobRow, trust: Trust): Job {
  const { id, target, suite, required, task } = job;
  return {
    id,
    target,
    suite,
    class: job.class,
    required,
    state: JOB_STATES[task?.state ?? 'queued'],
    progress: progressOf(job, trust),
    attempts: task?.attempts.filter(({ ending }) => ending !== 'handedBack').length ?? 0,
    result: resultOf(job),
    earlyResult: earlyResultOf(job),
  };
}

function earlyResultOf({ task }: JobRow): Job['earlyResult'] {
  const running = task?.state === 'leased' || task?.state === 'judging';
  const found = running && task.attempts.at(-1)?.earlyResult;
  return found ? jobResultSchema.parse(found) : undefined;
}

function progressOf(job: JobRow, trust: Trust): Progress | null {
  switch (job.task?.state) {
    case 'queued': {
      const stranded = job.class === null || job.task.strandedSince !== null;
      return { activity: stranded ? describeStranding(job, trust) : 'waiting for a free device' };
    }
    case 'leased':
      return progressSchema.parse(job.task.attempts.at(-1)?.progress ?? { activity: 'starting' });
    case 'judging':
      return { activity: 'judging' };
    default:
      return null;
  }
}
