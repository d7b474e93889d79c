import type { Outcome } from '../../cases/outcome.ts';
import { isSoftwareName, NOT_A_GPU } from '../../ggml/test-output.ts';
import { type JobResult, noOutcomes } from '../../protocol/result.ts';
import { listed } from '../../text-format.ts';
import type { EndEvidence } from '../evidence.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { type CaseScope, leftOutForSkips, UNAFFECTED, UNSELECTED } from '../ledger/scope.ts';
import { earlyEnd, missingOutcomes, type Obstacle, unlistedCases } from './unjudged-reasons.ts';

/** How much of what was asked for really ran on head. */
export interface CaseCoverage extends Pick<JobResult, 'device' | 'counts' | 'leftOut'> {
  obstacle: Obstacle | null;
}

export function coverageOf(
  ledger: Ledger,
  scope: CaseScope,
  { outcomeOf, hasBase }: { outcomeOf: (id: number) => Outcome; hasBase: boolean },
): CaseCoverage {
  const { head, end } = ledger;
  const counts = noOutcomes();
  for (const id of scope.selected) counts[outcomeOf(id)] += 1;

  const missing = scope.due.filter((id) => outcomeOf(id) === 'not-run');
  const abandoned = missing.filter((id) => head.abandoned.has(id));
  const abandonedOps = [...new Set(abandoned.map((id) => head.catalogue.opOf(id)))];
  const unreached = missing.length - abandoned.length;
  const outside = scope.outside.filter((id) => outcomeOf(id) === 'not-run');
  const leftOut = [
    { cases: scope.unselected, reason: UNSELECTED },
    ...leftOutForSkips(scope.skipped),
    { cases: outside.length, reason: UNAFFECTED },
    {
      cases: abandoned.length,
      reason: `given up after many crashes or hangs${inOps(abandonedOps)}`,
    },
    {
      cases: unreached,
      reason: WHY_UNREACHED[end?.reason ?? 'finished'] ?? 'after the suite had to stop',
    },
  ].filter(({ cases }) => cases > 0);

  const gap = abandoned.length + (end?.reason === 'budget' ? 0 : unreached);
  return {
    device: head.program && {
      name: head.program.device,
      software: isSoftwareName(head.program.device) || NOT_A_GPU.test(head.program.backend ?? ''),
    },
    counts,
    leftOut,
    obstacle: earlyEnd(end, hasBase) ?? missingOutcomes(gap, counts, end) ?? unlistedCases(head),
  };
}

const WHY_UNREACHED: Partial<Record<EndEvidence['reason'], string>> = {
  finished: 'that the program never reported',
  budget: 'beyond the budget',
  stalled: 'beyond the budget',
  'dead-device': 'after the device died',
};

function inOps(ops: string[]): string {
  return ops.length > 3 ? '' : ` in ${listed(ops)}`;
}
