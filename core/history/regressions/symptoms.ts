import * as z from 'zod';
import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import { differenceSchema } from '../../protocol/blame.ts';
import { stateOf } from '../../protocol/case-states.ts';
import type { Change, JobResult, SideRecord } from '../../protocol/result.ts';
import { USUAL_TARGET } from '../../statistics/screening.ts';
import { type MeasuredSymptom, measuredSymptomSchema } from '../bisection/trial.ts';
import { isCrashOutsideCases, rateOf } from '../bisection/trial-results.ts';

/** What a bisection looks for, and what was known when it began. */
export const bisectGoalSchema = z.object({
  complaints: z.array(measuredSymptomSchema).default([]),
  /** Some symptoms show only when other cases run before them. */
  neighbours: z.boolean().default(false),
  /** How the environment has changed since the night on which they were last seen good. */
  differences: z.array(differenceSchema).default([]),
  /** That night's commit, if the branch has lost it. The good one is then the last that both share. */
  dropped: z.string().nullable().default(null),
  /** The cases that the night confirmed slower than its reference, if that is not the good commit. */
  behindReference: z.array(z.string()).default([]),
});
export type BisectGoal = z.infer<typeof bisectGoalSchema>;

export const BROKEN_BUILD: MeasuredSymptom = { kind: 'build', name: '', size: 1 };

/** One timing job confirms no more than this many. */
const MAX_SLOWDOWNS = 32;

/** With these, the job itself has shown head to be worse than base. */
export const BLAMED: Change[] = ['regressed', 'lost-support', 'exposed'];

export function isBlamed(change: Change | null): boolean {
  return change !== null && BLAMED.includes(change);
}

export function symptomOfCase(name: string, head: SideRecord): MeasuredSymptom {
  if (head.outcome === 'unsupported') return { kind: 'lost-support', name, size: 1 };
  const kind = stateOf(head) === 'flaky' ? 'intermittent' : 'failure';
  return { kind, name, size: rateOf(head) };
}

/** The largest, with the ops taking turns so that one family can't crowd out the others. */
export function worstSlowdowns<Slowdown extends { name: string; ratio: number }>(
  slowdowns: Slowdown[],
): Slowdown[] {
  const byOp = groupBy(
    slowdowns.toSorted((a, b) => b.ratio - a.ratio),
    ({ name }) => opOf(name),
  );
  return [...byOp.values()]
    .flatMap((family) => family.map((slowdown, turn) => ({ slowdown, turn })))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MAX_SLOWDOWNS)
    .map(({ slowdown }) => slowdown);
}

export function slowdownOf({ name, ratio }: { name: string; ratio: number }): MeasuredSymptom {
  return { kind: 'slowdown', name, size: ratio };
}

/** The program died with no one case to blame, in a way that `accepts` takes. */
export function crashesOutsideCases(
  { explanations }: JobResult,
  accepts: (change: Change | null) => boolean,
): MeasuredSymptom[] {
  const head = explanations.find((it) => isCrashOutsideCases(it) && accepts(it.change))?.head;
  return head ? [{ kind: 'failure', name: '', size: rateOf(head) }] : [];
}

export function needNeighbours({ explanations }: JobResult, symptoms: MeasuredSymptom[]): boolean {
  const names = new Set(symptoms.map(({ name }) => name));
  return explanations
    .filter(({ needsNeighbours }) => needsNeighbours)
    .some(({ cases }) => (cases.length === 0 ? names.has('') : cases.some((it) => names.has(it))));
}

/**
 * The symptoms to bisect when a user compares two commits: those that the job has `proven` worse,
 * or all that are `possible`, which includes failures on both sides.
 */
export function symptomsOfResult(
  result: JobResult,
  certainty: 'proven' | 'possible',
): MeasuredSymptom[] {
  const { builds, changes, timings } = result;
  const takesAll = certainty === 'possible';
  if (builds.base?.failure) return takesAll ? [BROKEN_BUILD] : [];
  if (builds.head?.failure) return [BROKEN_BUILD];
  const accepts = (change: Change | null): boolean => takesAll || isBlamed(change);
  const cases = changes.flatMap(({ name, change, head }) => {
    const isWrong = change === 'lost-support' || rateOf(head) > 0;
    return head && isWrong && accepts(change) ? [symptomOfCase(name, head)] : [];
  });
  const slowdowns = timings.flatMap(({ name, result, ratio }) => {
    const mayBe = takesAll && result === 'inconclusive' && Math.log(ratio ?? 1) > USUAL_TARGET;
    return ratio && (result === 'slower' || mayBe) ? [{ name, ratio }] : [];
  });
  const named = [...cases, ...worstSlowdowns(slowdowns).map(slowdownOf)];
  return named.length > 0 ? named : crashesOutsideCases(result, accepts);
}
