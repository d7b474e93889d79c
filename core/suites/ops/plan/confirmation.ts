import { isFailure, isFatal } from '../../../cases/outcome.ts';
import { pack } from '../../../cases/packing.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import { type WantedReruns, wantWithoutBase } from '../../../engine/ledger/assessment.ts';
import { SMALL_FAMILY, WITNESSES } from '../../../engine/ledger/failure-families.ts';
import {
  type BatchRequest,
  neighbourhood,
  type TrialHistory,
} from '../../../engine/ledger/trial-history.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../group-by.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { type Batch, recordTrials, runBatch } from './batch.ts';
import type { SeenOutcome } from './batch-report.ts';
import { cover } from './crash-isolation.ts';
import { recordFirstRed } from './early-verdict.ts';
import { replay } from './fast-runner.ts';
import type { OpsSession } from './session.ts';
import { confirmIncidents } from './unattributed-crashes.ts';

/** One of head's cases, and the runs that would settle it. */
interface UnsettledCase {
  id: number;
  want: WantedReruns;
}

/** Reruns what is in doubt until all is settled or the budget is spent. */
export function* confirm(session: OpsSession): Steps {
  session.activity = 'confirming failures';
  // A few of every family go first, so that a budget which ends early still ends in a verdict.
  yield* settle(session, witnessesOf(session));
  yield* recordFirstRed(session);
  yield* confirmIncidents(session);
  yield* settle(session, session.ledger.head.cases.keys());
  yield* recordFirstRed(session);
}

/** Confirming many failures together is slow, so the first red comes from the cheapest alone. */
export function* confirmCheapest(session: OpsSession, failed: number[]): Steps {
  if (failed.length <= WITNESSES) return;
  const pipelinesOf = (id: number): number => session.pipelinesOf('head', id).length;
  const simplestFirst = session
    .byCost('head', failed)
    .sort((a, b) => pipelinesOf(a) - pipelinesOf(b));
  const cheapest = simplestFirst.slice(0, 1);
  session.activity = 'confirming failures';
  yield* cover(session, 'head', cheapest, { parallel: false });
  yield* settle(session, cheapest);
  yield* recordFirstRed(session);
  // It is told again when the others are confirmed.
  session.hasRecordedRed = false;
}

/** Time beyond the budget for base to say whether it supports the cases that head declines. */
const OVERTIME_SECONDS = 15;

/** The budget may end just as head declines a case, and that must not leave the job unjudged. */
export function* askAboutSupport(session: OpsSession): Steps {
  const { ledger, policy } = session;
  const pairs = assessCases(ledger, policy, ledger.head.casesThat('unsupported'));
  if (policy.allowLostSupport || pairs.some(({ change }) => change === 'lost-support')) return;
  session.overtime = session.spent - session.budget + OVERTIME_SECONDS;
  yield* settle(session, ledger.head.casesThat('unsupported'));
  session.overtime = 0;
}

function witnessesOf({ ledger: { head } }: OpsSession): number[] {
  const failing = [...head.cases].filter(([, { outcome }]) => isFailure(outcome));
  const families = groupBy(failing, ([id, { outcome }]) => `${head.catalogue.opOf(id)} ${outcome}`);
  return [...families.values()]
    .flatMap((family) => (family.length > SMALL_FAMILY ? family.slice(0, WITNESSES) : family))
    .map(([id]) => id);
}

function* settle(session: OpsSession, cases: Iterable<number>): Steps {
  const candidates = new Set(cases);
  const rerunsWithoutResult = new Map<number, number>();
  while (session.hasTime) {
    const unsettled = unsettledAmong(session, candidates).filter(
      ({ id }) => (rerunsWithoutResult.get(id) ?? 0) < 2,
    );
    if (unsettled.length === 0) return;
    const before = unsettled.map(({ id }) => progressOf(session, id));
    yield* findPollutingCases(session, unsettled);
    for (const side of SIDES.toReversed()) {
      const asked = unsettled.filter(({ want }) => want.sides.includes(side));
      const idsIn = (setting: WantedReruns['setting']): number[] =>
        asked.filter(({ want }) => want.setting === setting).map(({ id }) => id);
      yield* retryApart(session, side, session.ledger.translate(idsIn('apart'), side));
      yield* retryInBatch(session, side, idsIn('in-batch'));
    }
    for (const [index, { id }] of unsettled.entries()) {
      if (progressOf(session, id) === before[index])
        rerunsWithoutResult.set(id, (rerunsWithoutResult.get(id) ?? 0) + 1);
    }
  }
}

function unsettledAmong({ ledger, policy, host }: OpsSession, ids: Set<number>): UnsettledCase[] {
  const wants = host.base
    ? assessCases(ledger, policy, ids)
    : [...ids].map((id) => ({ id, want: wantWithoutBase(ledger.head.historyOf(id)) }));
  return wants.flatMap(({ id, want }) => (want ? [{ id, want }] : []));
}

/**
 * Changes whenever either side reports the case, so that one which is never reported is not rerun
 * forever.
 */
function progressOf({ ledger }: OpsSession, id: number): string {
  const histories = SIDES.flatMap((side) =>
    ledger.translate([id], side).map((own) => ledger[side].historyOf(own)),
  );
  return histories.map((it) => `${it.outcome} ${it.apart.runs} ${it['in-batch'].runs}`).join();
}

function* retryApart(session: OpsSession, side: SideName, cases: number[]): Steps {
  // A failure may need the inputs of the seed that the user gave.
  if (session.policy.inputSeed !== null && session.canRunFast(side) && cases.length > 0)
    return yield* replay(session, side, cases);
  const ledger = session.ledger[side];
  const fatal = cases.filter((id) => isFatal(ledger.historyOf(id).outcome));
  const others = cases.filter((id) => !isFatal(ledger.historyOf(id).outcome));
  // Some drivers break under `-j` itself, so it serves only a first or second look at very many.
  const fresh = others.filter((id) => ledger.historyOf(id).apart.runs < 2);
  const bulk = new Set(fresh.length > SMALL_FAMILY * WITNESSES ? fresh : []);
  const few = others.filter((id) => !bulk.has(id));
  const isPolluting = (id: number): boolean => session.pollutingOps.has(ledger.catalogue.opOf(id));
  yield* cover(
    session,
    side,
    few.filter((id) => !isPolluting(id)),
    { parallel: false },
  );
  for (const id of [...fatal, ...few.filter(isPolluting)])
    yield* cover(session, side, [id], { parallel: false });
  yield* cover(session, side, [...bulk], { parallel: true });
}

/** A case that fails half the time passes this often once in sixteen. */
const PASSES_ALONE = 4;

/**
 * Failed cases are rerun together, which is quick. But a case that damages the process makes those
 * after it fail too. So the last failed case of each op first runs alone. If it passes there, each
 * failed case of that op is rerun in its own process.
 */
function* findPollutingCases(session: OpsSession, unsettled: UnsettledCase[]): Steps {
  // The plain program would run them on other inputs than the seed's.
  const suspects = unsettled.flatMap(({ id }) => (session.policy.inputSeed === null ? id : []));
  for (const side of session.sides) {
    const ledger = session.ledger[side];
    const wrong = session.ledger
      .translate(suspects, side)
      .filter((id) => ledger.historyOf(id).outcome === 'failed')
      .sort((a, b) => b - a);
    if (wrong.length < 2) continue;
    for (const [op, [last]] of groupBy(wrong, (id) => ledger.catalogue.opOf(id))) {
      if (session.checkedForPollution.has(`${side} ${op}`)) continue;
      session.checkedForPollution.add(`${side} ${op}`);
      const failures = (): number => ledger.historyOf(last).apart.failures;
      const before = failures();
      for (let run = 0; run < PASSES_ALONE && failures() === before; run++) {
        yield* cover(session, side, [last], { parallel: false });
      }
      if (failures() === before) session.pollutingOps.add(op);
    }
  }
}

/** Runs these of head's cases once more on `side`, among the neighbours that they failed with. */
function* retryInBatch(session: OpsSession, side: SideName, cases: number[]): Steps {
  const { ledger } = session;
  const keys = new Map<BatchRequest | null, string>();
  const keyOf = (id: number): string => {
    const origin = originOf(ledger.head.historyOf(id));
    const key = keys.get(origin) ?? `${origin?.workers} ${pack(origin?.cases ?? [])}`;
    keys.set(origin, key);
    return key;
  };
  for (const group of groupBy(cases, keyOf).values()) {
    const origin = originOf(ledger.head.historyOf(group[0]));
    if (!origin || !session.hasTime) continue;
    const histories = group.map((id) => ledger.head.historyOf(id));
    const neighbours = histories.some(needsAll) ? origin : neighbourhood(origin, group);
    const request = { ...neighbours, cases: ledger.translate(neighbours.cases, side) };
    yield* retryAmong(session, side, request, ledger.translate(group, side));
  }
}

/** Cases that the command line can't hold together with the others get a process of their own. */
function* retryAmong(
  session: OpsSession,
  side: SideName,
  request: BatchRequest,
  asked: number[],
): Steps {
  const batch = yield* runBatch(session, side, request);
  const seen = asked.flatMap((id): [number, SeenOutcome][] => {
    const what = seenOf(batch, id);
    return what ? [[id, what]] : [];
  });
  yield* recordTrials(session, batch, seen, 'in-batch');
  const ran = new Set(batch.request.cases);
  const left = new Set(request.cases.filter((id) => !ran.has(id)));
  if (asked.some((id) => left.has(id)) && session.hasTime)
    yield* retryAmong(session, side, { ...request, cases: [...left] }, asked);
}

function originOf(history: TrialHistory): BatchRequest | null {
  return history['in-batch'].origin ?? history.apart.origin;
}

/** The nearest neighbours are tried first, then the whole batch once. What worked is kept. */
function needsAll({ 'in-batch': { runs, failures } }: TrialHistory): boolean {
  return failures > 0 || runs === 1;
}

/** Among several workers, a death may be any of theirs. */
function seenOf({ seen, death, request }: Batch, id: number): SeenOutcome | undefined {
  const diedHere = request.workers === 1 && !request.open && death?.suspects.includes(id);
  return seen.get(id) ?? (diedHere ? death?.failure : undefined);
}
