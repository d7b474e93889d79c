import type { CasePolicy } from '../engine/policy.ts';
import type { Change, Explanation, JobResult } from '../protocol/result.ts';

type Explained = Pick<JobResult, 'explanations'>;
export type JudgedResult = Explained & { verdict: string };

/** Null is a failure with no base to excuse it. */
const BLAMED: (Change | null)[] = [null, 'regressed', 'lost-support', 'weakened', 'unconfirmed'];
const FAILING: (Change | null)[] = [...BLAMED, 'exposed', 'flaky', 'pre-existing'];

/** How a rerun compares with the result that it repeats. */
export interface Reproduction {
  reproduced: boolean;
  /** Recorded failures, each a case's name or else the title of what went wrong. */
  recurred: string[];
  missing: string[];
}

/** What a person wants to see again: what decided the verdict, or failing that all that failed. */
function soughtIn(recorded: Explained): (Change | null)[] {
  return those(recorded, BLAMED).length > 0 ? BLAMED : FAILING;
}

function those({ explanations }: Explained, changes: (Change | null)[]): Explanation[] {
  return explanations.filter(({ change }) => changes.includes(change));
}

export function soughtFailures(recorded: Explained): Explanation[] {
  return those(recorded, soughtIn(recorded));
}

/** Whether the sought failures decided the verdict, or were only shown beside it. */
export function hasBlamedFailures(recorded: Explained): boolean {
  return soughtIn(recorded) === BLAMED;
}

export function namesOf({ cases, title }: Explanation): string[] {
  return cases.length > 0 ? cases : [title];
}

function needsWholeSelection({ cases, needsNeighbours }: Explanation): boolean {
  return needsNeighbours || cases.length === 0;
}

/** Keeps to the recorded failures, unless there are none or one does not show in a case alone. */
export function narrowPolicy<Policy extends CasePolicy>(
  policy: Policy,
  recorded: Explained,
): Policy {
  const failures = soughtFailures(recorded);
  if (failures.length === 0 || failures.some(needsWholeSelection)) return policy;
  const ops = failures.flatMap(({ cases }) => cases).join(',');
  return { ...policy, selection: { ops }, affected: undefined };
}

/** A regression that here fails on base as well has not recurred. */
export function compareRerun(recorded: JudgedResult, rerun: JudgedResult): Reproduction {
  const sought = soughtIn(recorded);
  const namesIn = (result: Explained): string[] => those(result, sought).flatMap(namesOf);
  const expected = namesIn(recorded);
  const seen = new Set(namesIn(rerun));
  const missing = expected.filter((name) => !seen.has(name));
  return {
    reproduced: expected.length > 0 ? missing.length === 0 : rerun.verdict === recorded.verdict,
    recurred: expected.filter((name) => seen.has(name)),
    missing,
  };
}
