import { isFatal } from '../../../cases/outcome.ts';
import type { IncidentStage, TrialSetting } from '../../../engine/evidence.ts';
import { alphaOf } from '../../../engine/ledger/assessed-cases.ts';
import { assessIncident } from '../../../engine/ledger/assessment.ts';
import type { BatchRequest } from '../../../engine/ledger/trial-history.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { recordIncident, runBatch } from './batch.ts';
import { tryStart } from './listing.ts';
import type { OpsSession } from './session.ts';

/** A start that fails half the time succeeds this often once in sixteen. */
const PLAIN_STARTS = 4;

/** What kept the harness from the device may be head's own fault, and one that comes and goes. */
export function* recheckStart(session: OpsSession): Steps {
  for (let starts = 0; starts < PLAIN_STARTS; starts++) {
    const failure = yield* tryStart(session, 'head');
    if (failure) return yield* recordIncident(session, { side: 'head', stage: 'start', failure });
  }
}

/** Repeats on both sides each death of head's that no one case is to blame for. */
export function* confirmIncidents(session: OpsSession): Steps {
  const { ledger, host } = session;
  if (!host.base) return;
  for (const stage of ledger.head.incidents.keys()) {
    while (session.hasTime) {
      const head = ledger.head.incidentAt(stage);
      const base = ledger.base.incidentAt(stage);
      const { want } = assessIncident(stage, head, base, alphaOf(ledger));
      if (!want) break;
      const { setting, sides } = want;
      const origin = setting === 'apart' ? head.apart.origin : ledger.head.crowds.get(stage);
      for (const side of sides) yield* repeat(session, { side, stage, setting }, origin ?? null);
    }
  }
}

function* repeat(
  session: OpsSession,
  attempt: { side: SideName; stage: IncidentStage; setting: TrialSetting },
  origin: BatchRequest | null,
): Steps {
  const { side } = attempt;
  if (!origin) {
    const failure = yield* tryStart(session, side);
    yield* recordIncident(session, { ...attempt, failure });
    return;
  }
  const { ledger } = session;
  // A case that is known to die would be mistaken for the incident.
  const harmless = (name: SideName, id: number): boolean =>
    !isFatal(ledger[name].historyOf(id).outcome);
  const onHead = origin.cases.filter((id) => harmless('head', id));
  const cases = ledger.translate(onHead, side).filter((id) => harmless(side, id));
  const request = { ...origin, cases };
  const batch = cases.length > 0 || request.open ? yield* runBatch(session, side, request) : null;
  if (batch?.execution.stoppedFor === 'budget') return;
  yield* recordIncident(session, { ...attempt, request, failure: batch?.death?.failure ?? null });
}
