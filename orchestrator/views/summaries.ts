import * as z from 'zod';
import { runShadersOf } from '../../core/layer/coverage.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import {
  digestSchema,
  type JobPage,
  type JobSummary,
  type JobTimings,
  jobTimingsSchema,
  type ResultDigest,
  type RunSummary,
} from '../../core/protocol/summary.ts';
import { digestOf } from '../../core/reports/result-digest.ts';
import { REPEATABLE_SUITES } from '../../core/suites/registry.ts';
import { actionsOn } from '../github/run-actions.ts';
import { notFound } from '../refusal.ts';
import {
  describeJobState,
  earlyResultOf,
  HEADING_PARTS,
  headingOf,
  type RunHeadingRow,
} from '../runs/describe.ts';
import { type Database, SNAPSHOT } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { backfillDigest } from '../store/job-digests.ts';
import { partOfResult } from '../store/results.ts';
import { TIMELINE_PARTS, timelineOf } from './attempt-timeline.ts';

const JOB_PARTS = {
  omit: { result: true },
  include: { digest: true, tasks: TIMELINE_PARTS },
} satisfies Prisma.JobDefaultArgs;
type JobRow = Prisma.JobGetPayload<typeof JOB_PARTS>;

const sidesSchema = z.object({ base: sideSchema, head: sideSchema });

export async function summariseRun(db: Database, id: string): Promise<RunSummary> {
  const run = await db.run.findUnique({ where: { id }, ...HEADING_PARTS });
  if (!run) throw notFound('run', id);
  const rows = await readJobs(db, { runId: id });
  const jobs: JobSummary[] = [];
  for (const row of rows) jobs.push(await summariseJob(db, row, run));
  const children = await db.run.findMany({
    where: { parentId: id },
    orderBy: { id: 'asc' },
    select: { id: true },
  });
  const childIds = children.map((child) => child.id);
  const shaders = runShadersOf(jobs.map(({ suite, digest }) => ({ suite, result: digest })));
  const step = await db.bisectionStep.findUnique({
    where: { runId: id },
    select: { bisectionId: true },
  });
  const related = { childIds, bisectionId: step?.bisectionId ?? null };
  return { ...headingOf(run), jobs, shaders, ...related, actions: await actionsOn(db, run) };
}

export async function describeJobPage(db: Database, id: string): Promise<JobPage> {
  const [job] = await readJobs(db, { id });
  if (!job) throw notFound('job', id);
  const run = await db.run.findUniqueOrThrow({ where: { id: job.runId }, ...HEADING_PARTS });
  const environments = await partOfResult(db, id, 'environments');
  return {
    ...(await summariseJob(db, job, run)),
    ...sidesSchema.parse(job.spec),
    run: headingOf(run),
    environments: jobResultSchema.shape.environments.parse(environments ?? {}),
    command: `vklab repro ${id}`,
    isRepeatable:
      REPEATABLE_SUITES.includes(job.suite) && job.class !== null && job.verdict !== null,
  };
}

export async function timingsOfJob(db: Database, id: string): Promise<JobTimings> {
  return jobTimingsSchema.parse({ timings: (await partOfResult(db, id, 'timings')) ?? [] });
}

function readJobs(db: Database, where: Prisma.JobWhereInput): Promise<JobRow[]> {
  const query = { where, orderBy: { id: 'asc' }, ...JOB_PARTS } as const;
  return db.$transaction((tx) => tx.job.findMany(query), SNAPSHOT);
}

async function summariseJob(db: Database, job: JobRow, run: RunHeadingRow): Promise<JobSummary> {
  return {
    ...describeJobState(job, run),
    lineage: job.lineage,
    digest: await digestOfJob(db, job),
    timeline: timelineOf(job.tasks, run.createdAt),
  };
}

async function digestOfJob(db: Database, job: JobRow): Promise<ResultDigest | null> {
  if (job.digest) return digestSchema.parse(job.digest.content);
  if (job.verdict) return backfillDigest(db, job.id);
  const early = earlyResultOf(job);
  return early ? digestOf(early, []) : null;
}
