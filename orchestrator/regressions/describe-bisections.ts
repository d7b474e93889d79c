import { observationSchema, trialSchema } from '../../core/history/bisection/trial.ts';
import { outcomeOf } from '../../core/history/bisection/trial-results.ts';
import {
  type Bisection,
  type BisectionStep,
  bisectionSchema,
  type Cause,
} from '../../core/protocol/bisection.ts';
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
    where: { id: { in: [...rows, ...steps].map(({ runId }) => runId) } },
    select: { id: true, trigger: true },
  });
  const kept = new Map(runs.map(({ id, trigger }) => [id, trigger]));
  const regressions = await Promise.all(
    rows.map(({ id, firstId }) => recordsOf(db, firstId ?? id)),
  );
  const progress = new Map<string, Progress | null>();
  for (const { runId, outcome } of steps) {
    if (outcome === 'running') progress.set(runId, await progressOfRun(db, runId));
  }
  return rows.map((row, place) =>
    bisectionSchema.parse({
      ...row,
      repository: row.repositoryName,
      nightRunId: kept.get(row.runId) === 'nightly' ? row.runId : null,
      regressions: regressions[place],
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

/** A sighting names only its latest bisection, and each repeat names the first. */
function recordsOf(db: Transaction, firstId: string): Promise<Bisection['regressions']> {
  const bisection = { OR: [{ id: firstId }, { firstId }] };
  return db.regression.findMany({
    where: { sightings: { some: { bisection } } },
    orderBy: { id: 'asc' },
    select: { id: true, title: true },
  });
}

/** One bisection can find several causes. This is the part of it that concerns these symptoms. */
export async function narrowBisection(
  db: Transaction,
  bisection: Bisection,
  names: Set<string>,
): Promise<Bisection> {
  const causes = bisection.causes.filter(({ symptoms }) =>
    symptoms.some(({ name }) => names.has(name)),
  );
  const confirms = (step: BisectionStep, among: Cause[]): boolean =>
    step.purpose === 'confirm' &&
    among.some(({ blame }) => blame.kind === 'commit' && blame.commit.id === step.head.id);
  const rows = await db.bisectionStep.findMany({ where: { bisectionId: bisection.id } });
  const steps = bisection.steps.flatMap((step) => {
    if (confirms(step, bisection.causes) && !confirms(step, causes)) return [];
    const row = rows.find(({ number }) => number === step.number);
    const trial = trialSchema.parse(row?.trial);
    if (!trial.names.some((name) => names.has(name))) return [];
    if (!row?.observation) return [step];
    const observation = observationSchema.parse(row.observation);
    const own = Object.entries(observation.readings).filter(([name]) => names.has(name));
    const outcome = outcomeOf(trial, { ...observation, readings: Object.fromEntries(own) });
    return [{ ...step, outcome }];
  });
  return { ...bisection, steps, causes };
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
