import { selectionAdvice } from '../cases/selection-advice.ts';
import type { SideName } from '../protocol/job.ts';
import type { CaseEvidence, EndEvidence } from './evidence.ts';
import type { Ledger } from './ledger/ledger.ts';
import type { BasePolicy, CasePolicy } from './policy.ts';
import type { Execution } from './process/execution.ts';
import type { ProgressCounter } from './process/launch.ts';
import { budgetOf } from './slicing.ts';
import { ask, type Steps } from './steps.ts';

/** Thrown inside the plan when nothing more can be learnt. */
export class SuiteEnded extends Error {
  readonly evidence: EndEvidence;

  constructor(side: SideName, reason: EndEvidence['reason'], lines: string[] = []) {
    super(reason);
    this.evidence = { type: 'end', side, reason, lines };
  }
}

/** Ends a suite whose selection fits none of these cases, or whose `-o` has `unmatched` entries. */
export function noCaseMatches(
  names: string[],
  { selection }: BasePolicy,
  unmatched: string[],
): SuiteEnded {
  const ended = new SuiteEnded('head', 'no-match', unmatched);
  ended.evidence.advice = selectionAdvice(names, selection, unmatched);
  return ended;
}

/** More workers than this gain little, and each holds its own tensors on the GPU. */
const MAX_DEFAULT_WORKERS = 16;

export function workersFor(
  policy: Pick<CasePolicy, 'workers'>,
  { cores }: { cores: number },
): number {
  return policy.workers ?? Math.min(cores, MAX_DEFAULT_WORKERS);
}

/** The state of one run of a plan. Its ledger adds the evidence up, just as the judge's will. */
export class Session<
  Policy extends BasePolicy,
  Evidence extends { type: string },
  Totals extends { add(evidence: Evidence | EndEvidence): void },
> {
  readonly policy: Policy;
  readonly ledger: Totals;
  /** Seconds of the budget that are used. */
  spent = 0;
  /** For the progress display. */
  activity = 'listing cases';
  /** For it too, once the cases are known. */
  counter?: ProgressCounter;

  constructor(policy: Policy, ledger: Totals) {
    this.policy = policy;
    this.ledger = ledger;
  }

  get budget(): number {
    return budgetOf(this.policy);
  }

  get secondsLeft(): number {
    return this.budget - this.spent;
  }

  get hasTime(): boolean {
    return this.secondsLeft > 0;
  }

  *record(evidence: Evidence | EndEvidence): Steps {
    this.ledger.add(evidence);
    yield* ask('record', evidence);
  }

  /** Takes these steps, and counts the processes that they run against the budget. */
  *timed<Value>(steps: Steps<Value>): Steps<Value> {
    let step = steps.next();
    while (!step.done) {
      const reply = yield step.value;
      if (step.value.action === 'run') this.spent += (reply as Execution).seconds;
      step = steps.next(reply);
    }
    return step.value;
  }

  /** Takes these steps, and records why if they end the suite early. */
  *untilEnded(steps: Steps): Steps {
    try {
      yield* steps;
    } catch (error) {
      if (!(error instanceof SuiteEnded)) throw error;
      yield* this.record(error.evidence);
    }
  }
}

/** The session of a suite whose cases pass or fail. */
export type CaseSession = Session<CasePolicy, CaseEvidence, Ledger>;
