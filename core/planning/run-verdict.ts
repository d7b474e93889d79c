import type { Verdict } from '../protocol/result.ts';

/** An optional target never blocks, and a run that tested nothing is never green. */
export function runVerdict(jobs: { required: boolean; verdict: Verdict | null }[]): Verdict {
  const required = jobs.filter((job) => job.required).map((job) => job.verdict);
  if (required.includes('regression')) return 'regression';
  const tested = jobs.some(({ verdict }) => verdict === 'pass' || verdict === 'regression');
  return tested && required.every((verdict) => verdict === 'pass') ? 'pass' : 'unjudged';
}
