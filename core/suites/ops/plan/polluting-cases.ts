import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../groups.ts';
import { cover } from './crash-isolation.ts';
import type { OpsSession } from './session.ts';

/** A case that fails half the time passes this often once in sixteen. */
const PASSES = 4;

/**
 * Failed cases are rerun together, which is quick. But a case that damages the process makes those
 * after it fail too. So the last failed case of each op first runs alone. If it passes there, each
 * failed case of that op is rerun in its own process.
 */
export function* findPollutingCases(session: OpsSession, suspects: number[]): Steps {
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
      for (let run = 0; run < PASSES && failures() === before; run++) {
        yield* cover(session, side, [last], { parallel: false });
      }
      if (failures() === before) session.pollutingOps.add(op);
    }
  }
}
