import { isFailure, isFatal } from '../../../cases/outcome.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import type { WantedReruns } from '../../../engine/ledger/assessment.ts';
import { wantWithoutBase } from '../../../engine/ledger/assessment.ts';
import { SMALL_FAMILY, WITNESSES } from '../../../engine/ledger/failure-families.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../groups.ts';
import type { SideName } from '../../../protocol/job.ts';
import { SIDES } from '../../../protocol/job.ts';
import { cover } from './crash-isolation.ts';
import { recordFirstRed } from './early-verdict.ts';
import { findPollutingCases } from './polluting-cases.ts';
import { retryInBatch } from './retry-in-batch.ts';
import type { OpsSession } from './session.ts';
import { confirmIncidents } from './unattributed-crashes.ts';

/** One of head's cases, and the runs that would settle it. */
export interface UnsettledCase {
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
    yield* findPollutingCases(
      session,
      unsettled.map(({ id }) => id),
    );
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
