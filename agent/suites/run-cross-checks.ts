import { isDeepStrictEqual } from 'node:util';
import { pack } from '../../core/cases/packing.ts';
import { isLayerEvidence } from '../../core/layer/evidence.ts';
import { SIDES, type SideName } from '../../core/protocol/job.ts';
import { casesToCrossCheck, crossCheckPolicy } from '../../core/suites/ops/cross-check/choice.ts';
import type { CrossCheckEvidence } from '../../core/suites/ops/cross-check/evidence.ts';
import { listingOf } from '../../core/suites/ops/cross-check/findings.ts';
import type { Ledger } from '../../core/suites/ops/ledger.ts';
import type { Program } from '../../core/suites/ops/plan/session.ts';
import type { OpsPolicy } from '../../core/suites/ops/policy.ts';
import { budgetOf } from '../../core/suites/ops/slicing.ts';
import type { OpsRun } from './run-suite.ts';

/** One side's tests on the other side's backend, or why not. Null: both have the same tests. */
export type Combination = Program | { problem: string } | null;
export type Combine = (tests: SideName) => Promise<Combination>;

export interface CrossChecks {
  policy: OpsPolicy;
  /** Of the job's own cases, and the seconds of the budget that they took. */
  ledger: Ledger;
  spent: number;
  base: Program;
  combine: Combine;
  /** Runs an ops suite to its end, and gives the seconds that its cases took. */
  runOps: (run: OpsRun) => Promise<number>;
  record: (evidence: CrossCheckEvidence) => Promise<void>;
}

/** Runs base's tests on head's backend, and then head's new cases on base's. */
export async function runCrossChecks(checks: CrossChecks): Promise<void> {
  const { policy, ledger } = checks;
  const reason = ledger.end?.reason;
  if (reason !== 'finished' && reason !== 'budget') return;
  let left = budgetOf(policy) - checks.spent;
  for (const tests of SIDES) left -= await crossCheck(checks, tests, left);
}

/** Gives the seconds that its cases took. */
async function crossCheck(checks: CrossChecks, tests: SideName, budget: number): Promise<number> {
  const { policy, ledger, base, combine, runOps, record } = checks;
  const ids = casesToCrossCheck(ledger, policy, tests);
  const combined = ids.length > 0 ? await combine(tests) : null;
  const problem = combined && 'problem' in combined ? combined.problem : null;
  await record({ type: 'cross-check', tests, cases: pack(combined ? ids : []), problem });
  if (!combined || 'problem' in combined) return 0;

  const names = ids.map((id) => ledger[tests].catalogue.nameOf(id));
  const budgetSeconds = Number.isFinite(budget) ? budget : null;
  const listing = listingOf(ledger, tests);
  return runOps({
    policy: { ...crossCheckPolicy(policy, names), budgetSeconds },
    // A failure is blamed only if base passes the case, and base has none of the new ones.
    programs: tests === 'base' ? { head: combined, base } : { head: combined },
    record: async (item) => {
      // The shaders that count as tested are those of the job's own cases.
      if (isLayerEvidence(item)) return;
      const isRepeat = item.type === 'listing' && isDeepStrictEqual(item.cases, listing);
      await record({
        type: 'cross-check-step',
        item: isRepeat ? { type: 'same-listing', side: item.side } : item,
      });
    },
  });
}
