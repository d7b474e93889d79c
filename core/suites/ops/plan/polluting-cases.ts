import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../groups.ts';
import { cover } from './crash-isolation.ts';
import type { OpsSession } from './session.ts';

/** A case that fails half the time passes this often once in sixteen. */
const PASSES = 4;

/**
 * Suspects are retried together, which is quick, but one that damages the process would make all
 * after it look guilty. So the last of each op runs by itself first. If it passes there, that op's
 * suspects each get a process of their own.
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
      if (session.probed.has(`${side} ${op}`)) continue;
      session.probed.add(`${side} ${op}`);
      const failures = (): number => ledger.historyOf(last).apart.failures;
      const before = failures();
      for (let run = 0; run < PASSES && failures() === before; run++) {
        yield* cover(session, side, [last], { parallel: false });
      }
      if (failures() === before) session.solitary.add(op);
    }
  }
}
