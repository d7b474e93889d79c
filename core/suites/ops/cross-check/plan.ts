import { pack } from '../../../cases/packing.ts';
import { type CaseEvidence, isCaseEvidence } from '../../../engine/evidence.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { Launch } from '../../../engine/process/launch.ts';
import { budgetOf } from '../../../engine/slicing.ts';
import { ask, type PlanStep, type Steps, type SuiteHost } from '../../../engine/steps.ts';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import { planOps } from '../plan/plan.ts';
import type { OpsPolicy } from '../policy.ts';
import { beforeCrossCheck, casesToCrossCheck, crossCheckPolicy } from './case-choice.ts';
import type { CrossCheckEvidence, CrossCheckStart } from './evidence.ts';
import { listingOf } from './findings.ts';

/**
 * The ops suite. Where a change edits both the tests and what they test, base's tests then run on
 * head's backend, and head's new cases on base's.
 */
export function* planWithCrossChecks(policy: OpsPolicy, host: SuiteHost): Steps {
  if (!host.base || !host.canCombine || !policy.testChange?.withBackend) {
    yield* planOps(policy, host);
    return;
  }
  const { ledger, spent } = yield* planOps(beforeCrossCheck(policy), host);
  const reason = ledger.end?.reason;
  if (reason !== 'finished' && reason !== 'budget') return;
  let left = budgetOf(policy) - spent;
  for (const tests of SIDES) left -= yield* crossCheck({ policy, host, ledger }, tests, left);
}

/** Gives the seconds that its cases took. */
function* crossCheck(
  { policy, host, ledger }: { policy: OpsPolicy; host: SuiteHost; ledger: Ledger },
  tests: SideName,
  budget: number,
): Steps<number> {
  const ids = casesToCrossCheck(ledger, policy, tests);
  const combined = ids.length > 0 ? yield* ask('combine', tests) : null;
  const problem = combined && 'problem' in combined ? combined.problem : null;
  const start: CrossCheckStart = {
    type: 'cross-check',
    tests,
    cases: pack(combined ? ids : []),
    problem,
  };
  yield* ask('record', start);
  if (!combined || 'problem' in combined) return 0;

  const names = ids.map((id) => ledger[tests].catalogue.nameOf(id));
  const budgetSeconds = Number.isFinite(budget) ? budget : null;
  // A failure is blamed only if base passes the case, and base has none of the new ones.
  const sides = { head: combined, base: tests === 'base' ? host.base : undefined };
  const plan = planOps(
    { ...crossCheckPolicy(policy, names), budgetSeconds },
    { ...host, ...sides },
  );
  const asCombined = { side: tests === 'base' ? 'head' : 'base', program: combined } as const;
  const { spent } = yield* asCrossCheck(plan, asCombined, listingOf(ledger, tests));
  return spent;
}

/** Takes a plan's steps with the combined program as its head, and keeps its evidence apart. */
function* asCrossCheck<Value>(
  plan: Steps<Value>,
  combined: Pick<Launch, 'side' | 'program'>,
  listing: string[],
): Steps<Value> {
  const adapted = (step: PlanStep): PlanStep => {
    if (step.action === 'run') {
      const which = step.request.side === 'head' ? combined : {};
      // The shaders that count as tested are those of the job's own cases.
      return { ...step, request: { ...step.request, ...which, opsUnderTest: undefined } };
    }
    if (step.action !== 'record' || !isCaseEvidence(step.request)) return step;
    return { ...step, request: asCrossCheckStep(step.request, listing) };
  };
  let next = plan.next();
  while (!next.done) next = plan.next(yield adapted(next.value));
  return next.value;
}

function asCrossCheckStep(item: CaseEvidence, listing: string[]): CrossCheckEvidence {
  const isRepeat = item.type === 'listing' && item.cases.join('\n') === listing.join('\n');
  return {
    type: 'cross-check-step',
    item: isRepeat ? { type: 'same-listing', side: item.side } : item,
  };
}
