import type { Catalogue } from '../../cases/catalogue.ts';
import { groupBy } from '../../groups.ts';
import type { OpsPolicy } from './policy.ts';

/** Most ops are smaller and stay whole. The few large ones, which take most of the time, are spread. */
const BLOCK_CASES = 128;

/**
 * Those of the cases that this slice runs. Blocks of neighbours are dealt to the slice that has the
 * fewest cases, so each slice works its share out from the listing alone, on any device.
 */
export function inSlice(
  catalogue: Catalogue,
  cases: number[],
  { slice, slices }: Pick<OpsPolicy, 'slice' | 'slices'>,
): number[] {
  if (slice === null) return cases;
  const hands = Array.from({ length: slices }, (): number[] => []);
  for (const ofOp of groupBy(cases, (id) => catalogue.opOf(id)).values()) {
    for (let start = 0; start < ofOp.length; start += BLOCK_CASES) {
      const smallest = hands.reduce((a, b) => (b.length < a.length ? b : a));
      smallest.push(...ofOp.slice(start, start + BLOCK_CASES));
    }
  }
  return hands[slice] ?? [];
}

/** The seconds that one task may spend of its job's budget. */
export function budgetOf(policy: Pick<OpsPolicy, 'budgetSeconds' | 'slice' | 'slices'>): number {
  const whole = policy.budgetSeconds ?? Number.POSITIVE_INFINITY;
  return policy.slice === null ? whole : whole / policy.slices;
}

/** Of the ends of a job's slices, the one that speaks for the job. */
export function graverEnd<End extends { reason: string }>(earlier: End | null, later: End): End {
  const gravity = ({ reason }: End): number => ({ finished: 0, budget: 1 })[reason] ?? 2;
  return earlier && gravity(earlier) >= gravity(later) ? earlier : later;
}
