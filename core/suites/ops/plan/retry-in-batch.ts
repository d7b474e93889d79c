import { pack } from '../../../cases/packing.ts';
import type { BatchRequest, TrialHistory } from '../../../engine/ledger/trial-history.ts';
import { neighbourhood } from '../../../engine/ledger/trial-history.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../groups.ts';
import type { SideName } from '../../../protocol/job.ts';
import { type Batch, recordTrials, runBatch } from './batch.ts';
import type { SeenOutcome } from './batch-report.ts';
import type { OpsSession } from './session.ts';

/** Runs these of head's cases once more on `side`, among the neighbours that they failed with. */
export function* retryInBatch(session: OpsSession, side: SideName, cases: number[]): Steps {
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
