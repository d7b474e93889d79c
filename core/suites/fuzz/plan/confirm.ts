import { isFailure } from '../../../cases/outcome.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { isRare, MAX_RUNS } from '../../../statistics/failure-rates.ts';
import type { FuzzSession } from './session.ts';

/** Reruns these cases until the ledger can say what they mean. The budget does not cut it short. */
export function* confirm(session: FuzzSession, ids: number[]): Steps {
  session.activity = 'confirming';
  // A graph that is discarded on a rerun has no outcome, and would be wanted for ever.
  for (let round = 0; round < 2 * MAX_RUNS; round++) {
    const wanted = session.sides.map((side) => [side, wantedOn(session, side, ids)] as const);
    if (wanted.every(([, cases]) => cases.length === 0)) return;
    for (const [side, cases] of wanted) if (cases.length > 0) yield* session.trial(side, cases);
  }
}

function wantedOn({ ledger, policy, host }: FuzzSession, side: SideName, ids: number[]): number[] {
  if (host.base) {
    const open = assessCases(ledger, policy, ids).filter(({ want }) => want?.sides.includes(side));
    return open.map(({ id }) => id);
  }
  return ids.filter((id) => {
    const { outcome, apart } = ledger.head.historyOf(id);
    return isFailure(outcome) && apart.failures < 2 && !isRare(apart);
  });
}

/** A failure that shows half the time stays hidden for this many runs once in 64. */
const PATIENCE = 6;

/** Makes cases of these graphs, which have failed on head, and confirms what they show. */
export function* examine(session: FuzzSession, names: string[]): Steps<number[]> {
  const ids = yield* session.list(names);
  for (let run = 0; run < PATIENCE; run++) {
    const unseen = ids.filter((id) => !isFailure(session.ledger.head.historyOf(id).outcome));
    if (unseen.length > 0) yield* session.trial('head', unseen);
  }
  yield* confirm(session, ids);
  return ids;
}
