import { sum } from 'simple-statistics';
import type { Catalogue } from '../cases/catalogue.ts';
import { groupBy } from '../group-by.ts';
import { piecesOf, type TimedCases } from './durations.ts';
import type { CasePolicy } from './policy.ts';
import type { SuiteSpec } from './suite.ts';

/** Most ops are smaller and stay whole. The few large ones, which take most of the time, are spread. */
const BLOCK_CASES = 128;

/** An op under this share of a slice stays whole, so that one device compiles its pipelines. */
const SMALL_OP = 1 / 8;

/**
 * The cases that this slice runs. Each group goes to the slice with the least work so far. That
 * depends only on the listing and the policy, so every device computes the same split.
 */
export function inSlice(
  catalogue: Catalogue,
  cases: number[],
  { slice, slices, durations }: Pick<CasePolicy, 'slice' | 'slices' | 'durations'>,
): number[] {
  if (slice === null) return cases;
  const pieces = durations
    ? longestFirst(catalogue, piecesOf(catalogue, cases, durations), slices)
    : byCount(catalogue, cases);
  const shares = Array.from({ length: slices }, (): TimedCases => ({ cases: [], seconds: 0 }));
  for (const piece of pieces) {
    const least = shares.reduce((a, b) => (b.seconds < a.seconds ? b : a));
    for (const id of piece.cases) least.cases.push(id);
    least.seconds += piece.seconds;
  }
  return shares[slice]?.cases ?? [];
}

function longestFirst(catalogue: Catalogue, blocks: TimedCases[], slices: number): TimedCases[] {
  const secondsOf = (pieces: TimedCases[]): number => sum(pieces.map(({ seconds }) => seconds));
  const small = (SMALL_OP * secondsOf(blocks)) / slices;
  const ops = groupBy(blocks, ({ cases: [first = 0] }) => catalogue.opOf(first));
  return [...ops.values()]
    .flatMap((ofOp) => {
      const whole = { cases: ofOp.flatMap(({ cases }) => cases), seconds: secondsOf(ofOp) };
      return whole.seconds < small ? whole : ofOp;
    })
    .sort((a, b) => b.seconds - a.seconds);
}

/** With no measured times, every case counts the same. */
function byCount(catalogue: Catalogue, cases: number[]): TimedCases[] {
  return [...groupBy(cases, (id) => catalogue.opOf(id)).values()].flatMap((ofOp) =>
    Array.from({ length: Math.ceil(ofOp.length / BLOCK_CASES) }, (_, block) => {
      const some = ofOp.slice(block * BLOCK_CASES, (block + 1) * BLOCK_CASES);
      return { cases: some, seconds: some.length };
    }),
  );
}

/** The seconds that one task may spend of its job's budget. */
export function budgetOf(policy: Pick<CasePolicy, 'budgetSeconds' | 'slice' | 'slices'>): number {
  const whole = policy.budgetSeconds ?? Number.POSITIVE_INFINITY;
  return policy.slice === null ? whole : whole / policy.slices;
}

/** Of two slices' `end` records, the more serious one, which is reported for the job. */
export function graverEnd<End extends { reason: string }>(earlier: End | null, later: End): End {
  const gravity = ({ reason }: End): number => ({ finished: 0, budget: 1 })[reason] ?? 2;
  return earlier && gravity(earlier) >= gravity(later) ? earlier : later;
}

/** Each slice lists the cases anew, and a failure in many ops is confirmed in each. */
export const MAX_SLICES = 64;

/** How many slices keep each of a job's tasks to about `sliceSeconds`. */
export function sliceCount(jobSeconds: number, sliceSeconds: number): number {
  return Math.min(Math.max(Math.ceil(jobSeconds / sliceSeconds), 1), MAX_SLICES);
}

/** What the task with this number runs of a job. */
export function sliceOf<Spec extends SuiteSpec>(spec: Spec, slice: number): Spec {
  return spec.policy.slices === 1 ? spec : { ...spec, policy: { ...spec.policy, slice } };
}
