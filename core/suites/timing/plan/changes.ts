import { opOf, splitList } from '../../../cases/case.ts';
import { findCounterparts } from '../../../cases/counterparts.ts';
import { isCaseName } from '../../../cases/selection.ts';
import { workersFor } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { traceGraphs } from '../../../graphs/run-graphs.ts';
import { groupBy } from '../../../group-by.ts';
import { differs, isSupported } from '../../../harness/trace-diff.ts';
import { type CaseTrace, traceCases } from '../../../harness/traces.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { hasSelection, selectedAmong, testCasesWanted } from '../case-choice.ts';
import { shapeProblemOf } from '../shapes.ts';
import { recordCompilerStatistics, type TracedPair } from './compiler-statistics.ts';
import { nameCases } from './listing.ts';
import type { TimingSession } from './session.ts';

/** Unless the user chose them, the largest few test cases stand for an op that has no perf case. */
const TEST_CASES_AN_OP = 2;

/** Records what changed, and what to time besides perf cases. Gives why it can't, or null. */
export function* traceChanges(session: TimingSession): Steps<string | null> {
  const { policy, places } = session;
  const perfNames = policy.ops ? [...places.perf.head.keys()] : [];
  const perf = yield* traceListed(session, 'perf', selectedAmong(perfNames, policy));
  if ('problem' in perf) return perf.problem;
  yield* recordCompilerStatistics(session, perf);

  const isWanted = policy.ops ? testCasesWanted(perfNames, policy) : null;
  if (isWanted) for (const side of SIDES) yield* nameCases(session, side, 'test');
  const testNames = isWanted ? [...places.test.head.keys()].filter(isWanted) : [];
  const tests = yield* traceListed(session, 'test', selectedAmong(testNames, policy));
  if ('problem' in tests) return tests.problem;

  const shapes = shapesWanted(session);
  const graphs = yield* traceShapes(session, shapes);
  if ('problem' in graphs) return graphs.problem;

  const isNight = policy.rotation !== null;
  const telling = tests.filter((it) => it.isSupported && (it.hasChanged || isNight));
  const largest = [...groupBy(telling, ({ names }) => opOf(names.head)).values()].flatMap((cases) =>
    cases.sort((a, b) => b.cost - a.cost).slice(0, TEST_CASES_AN_OP),
  );
  const chosen = hasSelection(policy) ? tests : largest;
  const all = [...perf, ...chosen, ...graphs];
  for (const { names, cost } of all) session.costs.set(names.head, cost);
  yield* session.record({
    type: 'traced',
    changed: all.filter(({ hasChanged }) => hasChanged).map(({ names }) => names.head),
    testCases: chosen.map(({ names }) => names),
    shapes,
  });
  return null;
}

/** The models' ops, and the cases that were named in full and that the program does not have. */
function shapesWanted({ policy, ledger, places }: TimingSession): string[] {
  const named = policy.cases ?? splitList(policy.selection.ops ?? '').filter(isCaseName);
  const written = named
    .filter((name) => !places.perf.head.has(name) && !places.test.head.has(name))
    .filter((name) => shapeProblemOf(name) === null);
  const ofModels = [...ledger.modelOps.values()].flatMap(({ ops }) => ops.map(([shape]) => shape));
  return [...new Set([...written, ...ofModels])];
}

interface TracedCase extends TracedPair {
  hasChanged: boolean;
  /** On either side. */
  isSupported: boolean;
  cost: number;
}

/** Traces those of head's cases that base has too. */
function* traceListed(
  session: TimingSession,
  mode: 'perf' | 'test',
  wanted: string[],
): Steps<TracedCase[] | { problem: string }> {
  if (wanted.length === 0) return [];
  const places = session.places[mode];
  const counterparts = findCounterparts([...places.head.keys()], [...places.base.keys()]);
  const pairs = wanted.flatMap((head) => {
    const base = counterparts.get(head);
    return base === undefined ? [] : [{ base, head }];
  });
  return yield* traceBoth(session, pairs, function* (side) {
    const traced = yield* traceCases({
      ...session.targetOf(side),
      mode,
      cases: new Map(pairs.map((names) => [places[side].get(names[side]) ?? 0, names[side]])),
      workers: workersFor(session.policy, session.host),
      activity: `tracing the ${mode} cases of ${side}`,
    });
    return 'problem' in traced ? traced : traced.cases;
  });
}

function traceShapes(
  session: TimingSession,
  names: string[],
): Steps<TracedCase[] | { problem: string }> {
  const pairs = names.map((name) => ({ base: name, head: name }));
  return traceBoth(session, pairs, (side) =>
    traceGraphs({
      ...session.targetOf(side),
      names,
      workers: 1,
      hangSeconds: session.policy.hangTimeoutSeconds,
      activity: `tracing the shapes on ${side}`,
    }),
  );
}

function* traceBoth(
  session: TimingSession,
  pairs: TracedCase['names'][],
  trace: (side: SideName) => Steps<Map<string, CaseTrace> | { problem: string }>,
): Steps<TracedCase[] | { problem: string }> {
  const traces: Partial<Record<SideName, Map<string, CaseTrace>>> = {};
  for (const side of SIDES) {
    const traced = yield* session.timed(trace(side));
    if ('problem' in traced) return traced;
    traces[side] = traced;
  }
  return pairs.map((names) => {
    const [base, head] = SIDES.map((side) => traces[side]?.get(names[side]));
    return {
      names,
      traces: { base, head },
      hasChanged: differs(base, head),
      isSupported: isSupported(base) || isSupported(head),
      cost: head?.cost ?? 0,
    };
  });
}
