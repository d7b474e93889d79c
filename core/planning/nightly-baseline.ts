import type { JobSpec } from '../engine/suite.ts';
import type { JobResult } from '../protocol/result.ts';
import { checksCases, suiteNamed } from '../suites/registry.ts';
import type { NightExtent } from './nightly-jobs.ts';

/** The extent key of a night that runs every case. */
export const WHOLE = '';

/**
 * A narrowed night has a baseline of its own. If it moved the whole suite's, the rotation would
 * lose its place, and what broke in the cases that it left out would pass for pre-existing.
 */
export function extentKey(
  suite: JobSpec['suite'],
  {
    selection,
    budgetSeconds,
  }: { selection: NightExtent['selection']; budgetSeconds?: number | null },
): string {
  // Timing always has a budget, and gets to the rest on later nights.
  const rotates = suiteNamed(suite).kind === 'performance';
  const parts = [selection.ops, selection.params, rotates ? null : budgetSeconds];
  return parts.some(Boolean) ? JSON.stringify(parts) : WHOLE;
}

/** Whether a job left out cases, other than those that the repository's own config skips. */
export function isPartial(spec: JobSpec, { counts }: JobResult): boolean {
  const { selection, budgetSeconds } = spec.policy;
  if (selection.ops || selection.params) return true;
  if (!checksCases(spec)) return false;
  const mayLeaveOut = budgetSeconds !== null || spec.policy.skips.some(({ byLab }) => byLab);
  return mayLeaveOut && counts['not-run'] > 0;
}

/** The commit that the next night is compared with, or null if this job gives no reason to move. */
export function nextBase(spec: JobSpec, result: JobResult, isFirst: boolean): string | null {
  const { base, head } = result.builds;
  // As after a compiler's update. Keeping that base would leave every later night unjudged.
  if (base?.failure && head && !head.failure) return spec.head.commit;
  if (!checksCases(spec)) return result.timingSummary ? spec.base.commit : null;
  // A commit that doesn't build or start can't be a base, however sure its verdict is.
  if (result.counts.passed === 0) return null;
  if (result.verdict !== 'unjudged') return spec.head.commit;
  return isFirst ? spec.base.commit : null;
}
