import { isFailure } from '../../../cases/outcome.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { OpsSession } from './session.ts';

/** Each pause costs a process and the cases that it was in the middle of. */
const MAX_ALARMS = 3;

/**
 * Which failures of head's are worth pausing for, so as to confirm them before the other cases run.
 * None is once a regression has been told, or when too many have turned out not to be one.
 */
export function alarmOf(session: OpsSession): ((name: string) => boolean) | undefined {
  if (!awaitsRed(session) || session.alarms >= MAX_ALARMS) return undefined;
  const { recheckOnBase } = session.policy;
  const failedBefore = new Set(recheckOnBase === 'all' ? [] : recheckOnBase);
  return (name) => !failedBefore.has(name);
}

/** Marks the first point at which the evidence holds a confirmed regression. */
export function* tellFirstRed(session: OpsSession): Steps {
  if (!awaitsRed(session)) return;
  const { ledger, policy } = session;
  const failing = [...ledger.head.cases].filter(([, { outcome }]) => isFailure(outcome));
  const pairs = assessCases(ledger, policy, new Map(failing).keys());
  if (!pairs.some(({ change, want }) => change === 'regressed' && want === null)) return;
  session.hasToldRed = true;
  yield* session.record({ type: 'first-red' });
}

function awaitsRed({ policy, host, hasToldRed }: OpsSession): boolean {
  return policy.tellsEarly === true && host.base !== undefined && !hasToldRed;
}
