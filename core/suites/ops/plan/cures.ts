import {
  findCures,
  hasSwitches,
  type RunCase,
  representativeFailures,
  tryWith,
} from '../../../engine/curing-switches.ts';
import type { Steps } from '../../../engine/steps.ts';
import { alone, runBatch } from './batch.ts';
import type { OpsSession } from './session.ts';

/** Most switches leave a hang as it is, and each of them waits this long. */
const MAX_HANG_SECONDS = 30;

/** A graph that dispatches a pipeline which fails by itself needs no explanation of its own. */
function withoutGraphsOfBrokenParts(session: OpsSession, failures: number[]): number[] {
  const keysOf = (id: number): string[] => session.pipelinesOf('head', id);
  const failing = session.ledger.head.casesThat('failed').map(keysOf);
  const broken = new Set(failing.filter(({ length }) => length === 1).flat());
  return failures.filter(
    (id) => keysOf(id).length < 2 || !keysOf(id).some((key) => broken.has(key)),
  );
}

export function* lookForCures(session: OpsSession): Steps {
  const { ledger, policy, host } = session;
  if (!hasSwitches(ledger)) return;
  session.activity = 'switching features off';
  const failures = representativeFailures(ledger, policy, host.base !== undefined);
  for (const id of withoutGraphsOfBrokenParts(session, failures)) {
    const { outcome } = ledger.head.historyOf(id);
    const hangSeconds =
      outcome === 'hung' ? Math.min(policy.hangTimeoutSeconds, MAX_HANG_SECONDS) : undefined;
    const runCase: RunCase = function* (env) {
      const { seen, death } = yield* runBatch(session, 'head', alone(id), { env, hangSeconds });
      return seen.get(id) ?? death?.failure;
    };
    // It failed in a batch with other cases. If it passes alone, every switch would look like a
    // cure.
    if (outcome === 'failed' && (yield* tryWith(session, runCase, {})) === 'passed') continue;
    yield* findCures(session, id, runCase);
  }
}
