import type { BasePolicy, CasePolicy } from '../../core/engine/policy.ts';
import type { Environment } from '../../core/protocol/build-and-environment.ts';
import type { Reportable } from '../../core/reports/job-facts.ts';
import type { JudgedResult } from '../../core/reproduction/recorded-failures.ts';
import {
  nextRerun,
  type Recurrence,
  type RerunRecord,
  recurrencesOf,
} from '../../core/reproduction/recurrence.ts';
import { interruption } from '../interruption.ts';

/** How a recorded result is to be run again. */
export interface RerunRequest {
  policy: BasePolicy;
  device: string | undefined;
  /** Called as soon as head's environment here is known. */
  onEnvironment: (environment: Environment) => void;
}

/** The time limit for all reruns after the first. One hang, or one pass of a whole suite, takes minutes. */
const REPEATING_SECONDS = 600;

const SEVERITY = { pass: 0, unjudged: 1, failure: 2, regression: 2 };

/** Reruns until each recorded failure recurs or has had enough tries. Gives the worst result. */
export async function rerunUntilSure(
  recorded: JudgedResult,
  { first, whole }: { first: CasePolicy; whole: CasePolicy },
  run: (policy: CasePolicy) => Promise<RerunRecord<Reportable>>,
): Promise<{ result: Reportable; failures: Recurrence[] }> {
  const signal = interruption();
  let latest = await run(first);
  let { result } = latest;
  const reruns = [latest];
  const deadline = Date.now() + REPEATING_SECONDS * 1000;
  for (;;) {
    const failures = recurrencesOf(recorded, reruns);
    const next = nextRerun(whole, recorded, failures);
    const secondsLeft = (deadline - Date.now()) / 1000;
    const canGoOn = latest.result.verdict !== 'unjudged' && secondsLeft > 0 && !signal.aborted;
    if (!next || !canGoOn) return { result, failures };
    latest = await run(next === whole ? whole : { ...next, budgetSeconds: secondsLeft });
    reruns.push(latest);
    if (tellsMore(latest.result, result)) result = latest.result;
  }
}

function tellsMore(later: Reportable, earlier: Reportable): boolean {
  const moreSevere = SEVERITY[later.verdict] - SEVERITY[earlier.verdict];
  return (moreSevere || later.explanations.length - earlier.explanations.length) > 0;
}
