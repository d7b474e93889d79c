import type { JobDetail } from '../../core/api/requests.ts';
import { runShadersOf } from '../../core/layer/coverage.ts';
import type { Job, Run } from '../../core/protocol/run.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { notFound } from '../refusal.ts';
import { type Database, SNAPSHOT } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';
import {
  describeJobState,
  earlyResultOf,
  type HeadingRow,
  headingOf,
  TASK_PARTS,
} from './describe.ts';

const JOB_PARTS = {
  changes: { orderBy: { position: 'asc' } },
  tasks: TASK_PARTS,
} satisfies Prisma.JobInclude;

type JobRow = Prisma.JobGetPayload<{ include: typeof JOB_PARTS }>;

export async function describeRun(db: Database, id: string): Promise<Run> {
  const include = { jobs: { include: JOB_PARTS, orderBy: { id: 'asc' } } } as const;
  const run = await db.$transaction(
    (tx) => tx.run.findUnique({ where: { id }, include }),
    SNAPSHOT,
  );
  if (!run) throw notFound('run', id);
  const jobs = run.jobs.map((job) => summarise(job, run));
  return { ...headingOf(run), jobs, shaders: runShadersOf(jobs) };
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

function summarise(job: JobRow, run: HeadingRow): Job {
  return { ...describeJobState(job, run), result: resultOf(job), earlyResult: earlyResultOf(job) };
}
