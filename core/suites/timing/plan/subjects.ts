import { opOf } from '../../../cases/case.ts';
import { findCounterparts } from '../../../cases/counterparts.ts';
import { identifyDevice, NAME_ONLY } from '../../../engine/listing.ts';
import { endedAbnormally } from '../../../engine/process/execution.ts';
import { argumentsOf } from '../../../engine/process/launch.ts';
import { noCaseMatches, SuiteEnded, workersFor } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../group-by.ts';
import { differs, isSupported } from '../../../harness/trace-diff.ts';
import { type CaseTrace, traceCases } from '../../../harness/traces.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { hasSelection, selectedAmong, testCasesWanted } from '../case-choice.ts';
import type { OpCase, TimingSubject } from '../ledger.ts';
import type { Measurement } from '../samples.ts';
import type { TimingSession } from './session.ts';

/** Records what there is to time, and gives this slice's part of it in the order of the survey. */
export function* findSubjects(session: TimingSession): Steps<TimingSubject[]> {
  const { ledger, policy, host } = session;
  for (const [source, trouble] of host.models) {
    if (typeof trouble !== 'string') yield* session.record({ type: 'no-model', source, trouble });
  }
  if (policy.ops) {
    for (const side of SIDES) yield* listPerfCases(session, side);
    const problem = obstacleToHarness(session) ?? (yield* traceChanges(session));
    if (problem) yield* session.record({ type: 'no-harness', problem });
  }
  const { subjects, oneSided, skipped } = ledger.subjectList();
  const matches =
    subjects.filter(({ kind }) => kind === 'op').length + oneSided.length + skipped.size;
  const isListed = SIDES.every((side) => !ledger.programs[side]?.partialListing);
  if (matches === 0 && isListed && hasSelection(policy)) {
    throw noCaseMatches([...ledger.listings.head], policy, ledger.unmatchedOps());
  }
  return subjects
    .filter((_, index) => policy.slice === null || index % policy.slices === policy.slice)
    .filter((it) => it.kind === 'op' || !ledger.missingModels.has(it.source));
}

/** Each side's listing may take this much of the budget, where it has to run the cases. */
const LISTING_SHARE = 0.15;

/** Records a side's device and perf cases. */
function* listPerfCases(session: TimingSession, side: SideName): Steps {
  const program = session.host[side];
  let listing = yield* nameCases(session, side, 'perf');
  // No flag lists the perf cases, and other backends ignore the Vulkan switch.
  if (listing.transcript.computed) {
    const command = { mode: 'perf', backend: program.backend ?? null, workers: 1 } as const;
    listing = yield* session.run(side, {
      args: argumentsOf({ ...command, ...session.policy.selection }),
      limitSeconds: LISTING_SHARE * session.budget,
    });
  }
  const cases = listing.transcript.results.map(({ name }) => name);
  const died = endedAbnormally(listing);
  if (died && cases.length === 0 && listing.transcript.description === null) {
    throw new SuiteEnded(side, 'no-start', listing.transcript.tail.slice(-5));
  }
  const partialListing = died || listing.stoppedFor !== null;
  const found = identifyDevice(side, program, listing);
  yield* session.record({ ...found, os: session.host.os, partialListing });
  yield* session.record({ type: 'listing', side, cases });
}

/** Has the program name a whole list without running it, and notes the cases' places if it does. */
function* nameCases(
  session: TimingSession,
  side: SideName,
  mode: OpCase['list'],
): Steps<Measurement> {
  const listing = yield* session.run(side, {
    args: argumentsOf({ mode, backend: session.expected(side).backend, workers: 1 }),
    env: NAME_ONLY,
    listOnly: true,
    limitSeconds: Number.POSITIVE_INFINITY,
  });
  const { computed, results } = listing.transcript;
  if (!computed && !endedAbnormally(listing)) {
    session.places[mode][side] = new Map(results.map(({ name }, place) => [name, place]));
  }
  return listing;
}

function obstacleToHarness({ host, places }: TimingSession): string | null {
  if (!host.harness) return 'the host has none';
  const isListed = SIDES.every((side) => places.perf[side].size > 0);
  return host.harness.problem ?? (isListed ? null : 'the program did not list its cases');
}

/** Unless the user chose them, the largest few test cases stand for an op that has no perf case. */
const TEST_CASES_AN_OP = 2;

/** Records which cases' traces changed, and the test cases to time. Gives why it can't, or null. */
function* traceChanges(session: TimingSession): Steps<string | null> {
  const { policy, places } = session;
  const perfNames = [...places.perf.head.keys()];
  const perf = yield* traceBoth(session, 'perf', selectedAmong(perfNames, policy));
  if ('problem' in perf) return perf.problem;

  const isWanted = testCasesWanted(perfNames, policy);
  if (isWanted) for (const side of SIDES) yield* nameCases(session, side, 'test');
  const testNames = isWanted ? [...places.test.head.keys()].filter(isWanted) : [];
  const tests = yield* traceBoth(session, 'test', selectedAmong(testNames, policy));
  if ('problem' in tests) return tests.problem;

  const isNight = policy.rotation !== null;
  const telling = tests.filter((it) => it.isSupported && (it.hasChanged || isNight));
  const largest = [...groupBy(telling, ({ names }) => opOf(names.head)).values()].flatMap((cases) =>
    cases.sort((a, b) => b.cost - a.cost).slice(0, TEST_CASES_AN_OP),
  );
  const chosen = hasSelection(policy) ? tests : largest;
  const all = [...perf, ...chosen];
  for (const { names, cost } of all) session.costs.set(names.head, cost);
  yield* session.record({
    type: 'traced',
    changed: all.filter(({ hasChanged }) => hasChanged).map(({ names }) => names.head),
    testCases: chosen.map(({ names }) => names),
  });
  return null;
}

interface TracedCase {
  names: Record<SideName, string>;
  hasChanged: boolean;
  /** On either side. */
  isSupported: boolean;
  cost: number;
}

/** Traces those of head's cases that base has too. */
function* traceBoth(
  session: TimingSession,
  mode: OpCase['list'],
  wanted: string[],
): Steps<TracedCase[] | { problem: string }> {
  if (wanted.length === 0) return [];
  const places = session.places[mode];
  const counterparts = findCounterparts([...places.head.keys()], [...places.base.keys()]);
  const pairs = wanted.flatMap((head) => {
    const base = counterparts.get(head);
    return base === undefined ? [] : [{ base, head }];
  });
  const traces: Partial<Record<SideName, Map<string, CaseTrace>>> = {};
  for (const side of SIDES) {
    const traced = yield* session.spending(
      traceCases({
        ...session.targetOf(side),
        mode,
        cases: new Map(pairs.map((names) => [places[side].get(names[side]) ?? 0, names[side]])),
        workers: workersFor(session.policy, session.host),
        activity: `tracing the ${mode} cases of ${side}`,
      }),
    );
    if ('problem' in traced) return traced;
    traces[side] = traced.cases;
  }
  return pairs.map((names) => {
    const [base, head] = SIDES.map((side) => traces[side]?.get(names[side]));
    return {
      names,
      hasChanged: differs(base, head),
      isSupported: isSupported(base) || isSupported(head),
      cost: head?.cost ?? 0,
    };
  });
}
