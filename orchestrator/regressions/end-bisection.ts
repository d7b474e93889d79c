import { causeOf } from '../../core/history/regressions/causes.ts';
import { bisectGoalSchema } from '../../core/history/regressions/symptoms.ts';
import type { Cause } from '../../core/protocol/bisection.ts';
import type { Blame } from '../../core/protocol/blame.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import { cancelRun, UNFINISHED } from '../runs/finish.ts';
import type { Bisection } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';
import { markFixed, unfixedOn } from './fixes.ts';
import { assignCauses } from './group-by-cause.ts';
import { type RegressionTransaction, withRegressionLock } from './transaction.ts';

/** Ends a bisection that still runs, and carries what it found over to the records. */
export function endBisection(
  lab: Lab,
  bisection: Bisection,
  causes: Cause[],
  state: 'done' | 'cancelled' = 'done',
): Promise<void> {
  const { id, repositoryName: repository } = bisection;
  return withRegressionLock(lab, repository, async (locked) => {
    const { count } = await locked.tx.bisection.updateMany({
      where: { id, state: 'running' },
      data: { state, causes, finishedAt: new Date() },
    });
    if (count === 0) return;
    if (bisection.isRecheck) await fixWhatPassed(locked, bisection, causes);
    else await assignCauses(locked, id, causes);
    await hint(locked.tx, { topic: 'repository', repository });
  });
}

async function fixWhatPassed(
  locked: RegressionTransaction,
  recheck: Bisection,
  causes: Cause[],
): Promise<void> {
  const passed = causes
    .filter(({ blame }) => blame.kind === 'unknown' && blame.doubt === 'bad-passes')
    .flatMap(({ symptoms }) => symptoms.map(({ name }) => name));
  const job = await locked.tx.job.findUnique({ where: { id: recheck.jobId ?? '' } });
  if (!job?.lineage) return;
  const tracked = await unfixedOn(locked, { target: job.target, lineage: job.lineage });
  const fixed = tracked.filter(
    ({ kind, name }) => kind === 'intermittent' && passed.includes(name),
  );
  await markFixed(locked, fixed, recheck.runId);
}

/** A bisection that has ended stays as it is. */
export function cancelBisection(lab: Lab, id: string): Promise<void> {
  const why = 'The bisection was cancelled.';
  return abandon(lab, id, { kind: 'unknown', doubt: 'cancelled', why }, 'cancelled');
}

export function giveUpBisecting(lab: Lab, id: string, reason: string): Promise<void> {
  const why = `The lab could not go on with the bisection: ${reason}`;
  return abandon(lab, id, { kind: 'unknown', doubt: 'inconclusive', why }, 'done');
}

async function abandon(
  lab: Lab,
  id: string,
  blame: Blame,
  state: 'done' | 'cancelled',
): Promise<void> {
  const { db } = lab;
  const bisection = await db.bisection.findUnique({ where: { id } });
  if (!bisection) throw notFound('bisection', id);
  const { complaints } = bisectGoalSchema.parse(bisection.inquiry);
  await endBisection(lab, bisection, [causeOf(complaints, blame)], state);
  // Only now can no further step begin.
  const where = { bisectionId: id, outcome: 'running' };
  const steps = await db.bisectionStep.findMany({ where, select: { runId: true } });
  const unfinished = { id: { in: steps.map(({ runId }) => runId) }, state: { in: UNFINISHED } };
  for (const run of await db.run.findMany({ where: unfinished })) await cancelRun(lab, run.id);
  await db.bisectionStep.updateMany({ where, data: { outcome: 'unclear' } });
}
