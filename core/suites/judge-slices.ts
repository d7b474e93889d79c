import type { JobSpec } from '../engine/suite.ts';
import type { JobResult } from '../protocol/result.ts';
import { type Judgement, judgeJob } from './judge.ts';
import type { Evidence } from './schemas.ts';

/** A slice that built and never got to run a program shows what each of the others would. */
export function holdsForAllSlices({ builds, device }: JobResult): boolean {
  return builds.head !== undefined && device === null;
}

/**
 * Judges the evidence of a job's slices as one. `failures` say why the lab gave up on the others,
 * which keeps the job from passing, and takes nothing from a regression that was found.
 */
export function judgeSlices(spec: JobSpec, evidence: Evidence[], failures: string[]): Judgement {
  const judgement = judgeJob(spec, evidence);
  const { result } = judgement;
  const [first] = failures;
  if (!first) return judgement;
  const gap = `${failures.length} of ${spec.policy.slices} slices did not run. ${first}`;
  return result.verdict === 'regression'
    ? { ...judgement, result: { ...result, notes: [...result.notes, gap] } }
    : { ...judgement, result: { ...result, verdict: 'unjudged', reason: gap } };
}
