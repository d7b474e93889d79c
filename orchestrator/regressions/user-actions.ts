import { type BisectionRequest, runRequestSchema } from '../../core/api/requests.ts';
import { InputError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import { CommitGraph } from '../../core/history/bisection/commit-graph.ts';
import type { BisectTrial } from '../../core/history/bisection/trial.ts';
import { sideAt } from '../../core/history/bisection/trial-spec.ts';
import { bisectGoalSchema } from '../../core/history/regressions/symptoms.ts';
import * as shared from '../../core/options/shared.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { askedOf } from '../../core/suites/run-options.ts';
import { shortId } from '../../core/text-format.ts';
import type { Lab } from '../lab.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import { RequestRefusal } from '../refusal.ts';
import { obtainCommit } from '../repositories/commits.ts';
import { configFor } from '../repositories/config.ts';
import { submitRun } from '../runs/submit.ts';
import type { Prisma, Regression } from '../store/generated/client.ts';
import type { RequestReceipt } from '../store/idempotency-record.ts';
import { requestBisecting } from './advance-bisection.ts';
import { bisectionRangeOf } from './commit-range.ts';
import { findRecord } from './describe-regressions.ts';
import { refreshRecords, SEARCHING } from './records.ts';
import { stepOf } from './start-trial.ts';
import { type RegressionTransaction, withRegressionLock } from './transaction.ts';

/** Starts a bisection with an ordinary run of bad against good, and gives the bisection's id. */
export async function bisectByHand(
  lab: Lab,
  repository: string,
  { good, bad, suite, env, options }: BisectionRequest,
  startedBy: string,
  receipt: RequestReceipt,
): Promise<string> {
  const { history } = await lab.mirrors.open(repository);
  for (const commit of [good, bad]) await obtainCommit(lab, repository, commit);
  await requireAncestor(history, good, bad);
  const range = await bisectionRangeOf(history, good, bad);
  const graph = new CommitGraph(range.graph);
  const request = runRequestSchema.parse({
    repository,
    base: sideAt(graph.get(good), env),
    head: sideAt(graph.get(bad), env),
    options: { ...options, suites: [suite], scope: 'all' },
  });
  const repeats = shared.repeats.schema.parse(askedOf(suiteNamed(suite), options).repeats);
  const trial: BisectTrial = { purpose: 'check', base: good, head: bad, names: [], repeats };
  const runId = await submitRun(lab, request, {
    trigger: 'bisection',
    config: await configFor(lab, repository, request.base, 'trusted'),
    alongside: async (tx, runId) => {
      const own = { repositoryName: repository, suite, runId, startedBy, inquiry: {} };
      const steps = { create: stepOf(0, runId, trial, graph) };
      const data = { ...own, ...range, steps };
      const { id } = await tx.bisection.create({ data, select: { id: true } });
      await receipt.store(tx, id);
    },
  });
  return (await lab.db.bisectionStep.findUniqueOrThrow({ where: { runId } })).bisectionId;
}

async function requireAncestor(history: CommitHistory, good: string, bad: string): Promise<void> {
  if (good === bad) throw new InputError(`The good and the bad commit are both ${shortId(bad)}.`);
  const shared = await history.mergeBase(good, bad);
  if (shared === good) return;
  let advice = 'The two share no history.';
  if (shared === bad) advice = 'It comes after it. Are the two swapped?';
  else if (shared) advice = `The last commit that both share is ${shortId(shared)}: try that.`;
  throw new InputError(
    `The good commit, ${shortId(good)}, is not an ancestor of the bad one, ${shortId(bad)}. ${advice}`,
  );
}

export function acknowledge(lab: Lab, id: string, note: string, by: string): Promise<void> {
  return changeUnfixedRecord(lab, id, async (locked, record) => {
    const acknowledgement = { note, by, at: locked.now.toISOString() };
    await locked.tx.regression.update({ where: { id: record.id }, data: { acknowledgement } });
  });
}

/** Bisects again, between the same commits, on each target that showed a regression. */
export async function bisectAgain(
  lab: Lab,
  id: string,
  startedBy: string,
  receipt: RequestReceipt,
): Promise<string> {
  await changeUnfixedRecord(lab, id, async ({ tx }, record) => {
    await receipt.store(tx, id);
    const sightings = await tx.sighting.findMany({ where: { regressionId: record.id } });
    const byBisection = groupBy(sightings, ({ bisectionId }) => bisectionId);
    const ids = [...byBisection.keys()].filter((key) => key !== null);
    const earlier = await tx.bisection.findMany({ where: { id: { in: ids } } });
    if (earlier.length === 0)
      throw new RequestRefusal(409, 'This regression has no commits to bisect.');
    if (earlier.some(({ state }) => state === 'running')) {
      throw new RequestRefusal(409, 'This regression is being bisected already.');
    }
    for (const { id, state, causes, createdAt, finishedAt, ...same } of earlier) {
      const own = byBisection.get(id) ?? [];
      const names = new Set(own.map(({ firstName }) => firstName));
      const inquiry = bisectGoalSchema.parse(same.inquiry);
      inquiry.complaints = inquiry.complaints.filter(({ name }) => names.has(name));
      const copy = { ...same, inquiry, startedBy, firstId: same.firstId ?? id };
      const again = await tx.bisection.create({ data: copy as Prisma.BisectionCreateInput });
      const where = { id: { in: own.map((sighting) => sighting.id) } };
      await tx.sighting.updateMany({ where, data: { bisectionId: again.id } });
    }
    const unblamed = { id: record.id, blame: { path: ['kind'], equals: 'unknown' } };
    await tx.regression.updateMany({ where: unblamed, data: { blame: SEARCHING, causeKey: null } });
  });
  await requestBisecting(lab);
  return id;
}

async function changeUnfixedRecord(
  lab: Lab,
  id: string,
  act: (locked: RegressionTransaction, record: Regression) => Promise<void>,
): Promise<void> {
  const { repositoryName } = await findRecord(lab.db, id);
  await withRegressionLock(lab, repositoryName, async (locked) => {
    const record = await findRecord(locked.tx, id);
    if (record.state === 'fixed') throw new RequestRefusal(409, 'This regression is fixed.');
    await act(locked, record);
    await refreshRecords(locked, [record.id]);
  });
}
