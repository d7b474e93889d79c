import { isFailure } from '../../../cases/outcome.ts';
import { assessCases } from '../../../engine/ledger/assessed-cases.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { OpsSession } from './session.ts';

/** The most pauses in a job. Each costs a new process, and repeats the cases that were running. */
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
export function* recordFirstRed(session: OpsSession): Steps {
  if (!awaitsRed(session)) return;
  const { ledger, policy } = session;
  const failing = [...ledger.head.cases].filter(([, { outcome }]) => isFailure(outcome));
  const pairs = assessCases(ledger, policy, new Map(failing).keys());
  if (!pairs.some(({ change, want }) => change === 'regressed' && want === null)) return;
  session.hasRecordedRed = true;
  yield* session.record({ type: 'first-red' });
}

function awaitsRed({ policy, host, hasRecordedRed }: OpsSession): boolean {
  return policy.tellsEarly === true && host.base !== undefined && !hasRecordedRed;
}
