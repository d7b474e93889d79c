import { type Bisection, bisectionSchema } from '../../core/protocol/bisection.ts';
import type { Progress } from '../../core/protocol/job.ts';
import { notFound } from '../refusal.ts';
import { describeJobState, HEADING_PARTS, TASK_PARTS } from '../runs/describe.ts';
import type { Transaction } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';

export async function describeBisection(db: Transaction, id: string): Promise<Bisection> {
  const [bisection] = await describeBisections(db, { id });
  if (!bisection) throw notFound('bisection', id);
  return bisection;
}

/** Oldest first. */
export async function describeBisections(
  db: Transaction,
  where: Prisma.BisectionWhereInput,
): Promise<Bisection[]> {
  const rows = await db.bisection.findMany({
    where,
    orderBy: { id: 'asc' },
    omit: { graph: true, inquiry: true },
    include: { steps: { orderBy: { number: 'asc' }, omit: { trial: true, observation: true } } },
  });
  if (rows.length === 0) return [];
  const steps = rows.flatMap((row) => row.steps);
  const runs = await db.run.findMany({
    where: { id: { in: steps.map(({ runId }) => runId) } },
    select: { id: true },
  });
  const kept = new Set(runs.map(({ id }) => id));
  const progress = new Map<string, Progress | null>();
  for (const { runId, outcome } of steps) {
    if (outcome === 'running') progress.set(runId, await progressOfRun(db, runId));
  }
  return rows.map((row) =>
    bisectionSchema.parse({
      ...row,
      repository: row.repositoryName,
      steps: row.steps.map((step) => ({
        ...step,
        runId: kept.has(step.runId) ? step.runId : null,
        progress: progress.get(step.runId) ?? null,
      })),
      createdAt: row.createdAt.toISOString(),
      finishedAt: row.finishedAt?.toISOString() ?? null,
    }),
  );
}

async function progressOfRun(db: Transaction, runId: string): Promise<Progress | null> {
  const run = await db.run.findUnique({ where: { id: runId }, ...HEADING_PARTS });
  const job = await db.job.findFirst({
    where: { runId, verdict: null },
    orderBy: { id: 'asc' },
    omit: { result: true },
    include: { tasks: TASK_PARTS },
  });
  return run && job && describeJobState(job, run).progress;
}
