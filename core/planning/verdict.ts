import type { Verdict } from '../protocol/result.ts';

/** An optional target never blocks, and a run that tested nothing is never green. */
export function runVerdict(jobs: { required: boolean; verdict: Verdict | null }[]): Verdict {
  const required = jobs.filter((job) => job.required).map((job) => job.verdict);
  if (required.includes('regression')) return 'regression';
  if (jobs.length === 0 || required.some((verdict) => verdict !== 'pass')) return 'unjudged';
  return 'pass';
}
