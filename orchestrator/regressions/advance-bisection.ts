import { DEFAULT_BUILD_TARGET } from '../../core/config/default-paths.ts';
import { isCaseEvidence } from '../../core/engine/evidence.ts';
import { ledgerOf } from '../../core/engine/judge/job-ledgers.ts';
import { CommitGraph, commitNodeSchema } from '../../core/history/bisection/commit-graph.ts';
import { nextBisectStep } from '../../core/history/bisection/next-trial.ts';
import { observationSchema, trialSchema } from '../../core/history/bisection/trial.ts';
import { badPasses, causeOf, causesOf } from '../../core/history/regressions/causes.ts';
import { type BisectGoal, bisectGoalSchema } from '../../core/history/regressions/symptoms.ts';
import type { Cause } from '../../core/protocol/bisection.ts';
import { type Blame, commitSchema } from '../../core/protocol/blame.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import type { Lab } from '../lab.ts';
import { reachOf } from '../mirrors/change-analysis.ts';
import { UNFINISHED } from '../runs/finish.ts';
import { loadJobEvidence } from '../store/evidence.ts';
import type { Bisection, BisectionStep } from '../store/generated/client.ts';
import { cancelBisection, endBisection } from './end-bisection.ts';
import { startTrial } from './start-trial.ts';
import { recordTrialResult } from './trial-results.ts';

/** Queues a step for each running bisection that has no run under way. */
export async function requestBisecting({ db, send }: Lab): Promise<void> {
  const running = await db.bisection.findMany({
    where: { state: 'running' },
    select: { id: true, steps: { where: { outcome: 'running' }, select: { runId: true } } },
  });
  if (running.length === 0) return;
  const runIds = running.flatMap(({ steps }) => steps.map(({ runId }) => runId));
  const where = { id: { in: runIds }, state: { in: UNFINISHED } };
  const busy = new Set(
    (await db.run.findMany({ where, select: { id: true } })).map(({ id }) => id),
  );
  for (const { id, steps } of running) {
    if (!steps.some(({ runId }) => busy.has(runId))) send('bisecting', id);
  }
}

/** The bisecting step: reads the last trial, then starts the next one or records the causes. */
export async function advanceBisection(lab: Lab, id: string): Promise<void> {
  const bisection = await lab.db.bisection.findFirst({
    where: { id, state: 'running' },
    include: { steps: { orderBy: { number: 'asc' } } },
  });
  if (!bisection) return;
  const last = bisection.steps.at(-1);
  if (last?.outcome !== 'running') return decide(lab, bisection, bisection.steps);
  const run = await lab.db.run.findUnique({ where: { id: last.runId }, select: { state: true } });
  if (run && UNFINISHED.includes(run.state)) return;
  if (run?.state !== 'done') return cancelBisection(lab, id);
  await recordTrialResult(lab, bisection, last);
  await advanceBisection(lab, id);
}

async function decide(lab: Lab, bisection: Bisection, steps: BisectionStep[]): Promise<void> {
  if (bisection.jobId === null) {
    return endBisection(lab, bisection, [causeOf([], await whyNothingShowed(lab, bisection))]);
  }
  const inquiry = bisectGoalSchema.parse(bisection.inquiry);
  const graph = new CommitGraph(commitNodeSchema.array().parse(bisection.graph));
  const [good, bad] = [commitSchema.parse(bisection.good), commitSchema.parse(bisection.bad)];
  const trials = steps.map(({ trial, observation }) => ({
    ...trialSchema.parse(trial),
    ...observationSchema.parse(observation),
  }));
  // Asked first: once the other has ended, its culprit is among the suspects.
  const hasToWait = await hasOlderBisection(lab, bisection);
  const suspects = await suspectsFor(lab, bisection, inquiry);
  const { complaints, neighbours } = inquiry;
  const next = nextBisectStep({ graph, good: good.id, bad: bad.id, complaints, suspects }, trials);
  if ('answers' in next) {
    const setting = { ...inquiry, graph, good, bad, fault: trials.at(-1)?.fault ?? null };
    const causes = await withAffectedOps(lab, bisection, graph, causesOf(next.answers, setting));
    return endBisection(lab, bisection, causes);
  }
  if (hasToWait && next.trial.purpose !== 'check') return;
  await startTrial(lab, bisection, { number: steps.length, trial: next.trial, graph, neighbours });
}

/** For a bisection by hand whose first run gave nothing to look for. */
async function whyNothingShowed({ db }: Lab, { runId, bad }: Bisection): Promise<Blame> {
  const job = await db.job.findFirst({ where: { runId, verdict: { not: 'pass' } } });
  if (!job) return badPasses(commitSchema.parse(bad));
  const { reason } = jobResultSchema.pick({ reason: true }).parse(job.result);
  return { kind: 'unknown', doubt: 'inconclusive', why: reason };
}

/** Whether an older bisection of the same record runs. Its answer will save this one its search. */
async function hasOlderBisection({ db }: Lab, { id }: Bisection): Promise<boolean> {
  const older = { some: { bisection: { state: 'running', id: { lt: id } } } } as const;
  const where = { AND: [{ sightings: { some: { bisectionId: id } } }, { sightings: older }] };
  return (await db.regression.count({ where })) > 0;
}

async function suspectsFor(
  { db }: Lab,
  bisection: Bisection,
  inquiry: BisectGoal,
): Promise<string[]> {
  const kinds = [...new Set(inquiry.complaints.map(({ kind }) => kind))];
  const records = await db.regression.findMany({
    where: {
      repositoryName: bisection.repositoryName,
      blame: { path: ['kind'], equals: 'commit' },
      sightings: { some: { kind: { in: kinds }, fixedAt: null } },
    },
    select: { causeKey: true },
  });
  return records.flatMap(({ causeKey }) => causeKey ?? []);
}

/** Adds to each culprit the most that `scope: affected` runs for it: the ops whose traces the night found changed. */
async function withAffectedOps(
  lab: Lab,
  { repositoryName, suite, jobId }: Bisection,
  graph: CommitGraph,
  causes: Cause[],
): Promise<Cause[]> {
  if (!suiteNamed(suite).coversEveryOp || jobId === null) return causes;
  const mirror = await lab.mirrors.open(repositoryName);

  const audited = async (blame: Blame): Promise<Blame> => {
    if (blame.kind !== 'commit') return blame;
    const head = graph.get(blame.commit.id);
    const [parent] = head.parents;
    if (!parent) return blame;
    const reach = await reachOf(mirror, { base: graph.get(parent), head }, DEFAULT_BUILD_TARGET);
    if (reach.wideningReason !== null) return blame;
    const ledger = ledgerOf((await loadJobEvidence(lab.db, jobId)).filter(isCaseEvidence));
    if (ledger.traces.length === 0) return blame;
    const ops = new Set([...ledger.affected].map((id) => ledger.head.catalogue.opOf(id)));
    return { ...blame, affected: [...ops].sort() };
  };
  return Promise.all(
    causes.map(async (cause) => ({ ...cause, blame: await audited(cause.blame) })),
  );
}
