import { endedAbnormally } from '../../../engine/process/execution.ts';
import { argumentsOf, filterOfNames } from '../../../engine/process/launch.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { PairEvidence, TimingSample } from '../evidence.ts';
import type { OpCase } from '../ledger.ts';
import { NO_ROW, tooSlow } from '../samples.ts';
import type { TimingSession } from './session.ts';

const troubleOf = (sample: TimingSample) => ('trouble' in sample ? sample.trouble.kind : null);

/**
 * Records a resident pair, or has the case tried in another way. A side may only have lacked memory
 * or time beside a second process, and a fault of the harness must not be blamed on head.
 */
export function* settlePair(
  session: TimingSession,
  subject: OpCase,
  pair: PairEvidence,
  hangSeconds: number,
): Steps {
  const [onBase, onHead] = [troubleOf(pair.base), troubleOf(pair.head)];
  if ([onBase, onHead].every((kind) => kind === null || kind === 'unsupported')) {
    return yield* session.recordPair(pair);
  }
  const wasHurried = hangSeconds < session.policy.hangTimeoutSeconds;
  const slow = tooSlow(hangSeconds);
  if (wasHurried && onBase === 'hung') {
    return yield* session.recordPair({ ...pair, base: slow, head: slow });
  }
  if (wasHurried && onHead === 'hung') {
    (subject.list === 'perf' ? session.timedAlone : session.slowOnHead).add(subject.name);
    return session.setAside({ ...pair, head: slow });
  }
  if (subject.list === 'perf') {
    session.timedAlone.add(subject.name);
    // A crash that comes only now and then must still be shown.
    if (onBase === null && onHead === 'crashed') return yield* session.recordPair(pair);
    return session.setAside(pair);
  }
  const diedOnHead = onBase === null && (onHead === 'crashed' || onHead === 'hung');
  const isDoubtful =
    diedOnHead && subject.list === 'test' && !(yield* diesPlainly(session, subject));
  if (!isDoubtful) return yield* session.recordPair(pair);
  const detail = `It ${onHead} while the harness repeated it, and not in the plain program.`;
  yield* session.recordPair({ ...pair, head: { ...pair.head, trouble: { ...NO_ROW, detail } } });
}

/** Whether the plain program dies in one of head's test cases too, or the budget ends first. */
function* diesPlainly(session: TimingSession, { names }: OpCase): Steps<boolean> {
  const { backend } = session.expected('head');
  const args = argumentsOf({ mode: 'test', backend, ...filterOfNames([names.head]), workers: 1 });
  const run = yield* session.run('head', { args });
  return endedAbnormally(run) || run.stoppedFor === 'budget';
}
