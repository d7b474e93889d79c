import { MAX_REPEATS } from '../../options/shared.ts';
import type { CommitGraph } from './commit-graph.ts';
import type { BisectTrial, MeasuredSymptom, TrialReading } from './trial.ts';

export type TrialSample = TrialReading & Pick<BisectTrial, 'base' | 'head'>;

/** All that the search for one complaint's cause goes by. */
export interface BisectState {
  symptom: MeasuredSymptom;
  graph: CommitGraph;
  /** What each trial that ran it showed, oldest first. */
  seen: TrialSample[];
  unbuilt: Set<string>;
  /** Commits that are already to blame for something like it. */
  suspects: string[];
  /** No more trials are to be had. */
  exhausted: boolean;
}

/** The trial that one complaint would like next. */
export interface TrialRequest extends Omit<BisectTrial, 'names'> {
  /** From its last good commit to its first bad one. Any trial among these teaches it something. */
  window: string[];
}

export const MAX_TRIES = 3;

/**
 * How many failures a bad commit should show. Seven against none are beyond chance, and a trial that
 * only steers the search can do with fewer.
 */
const EXPECTED_FAILURES = { check: 12, search: 8, confirm: 12 };
const STEADY = 0.95;

export function samplesBetween({ seen }: BisectState, base: string, head: string): TrialSample[] {
  return seen.filter((it) => it.base === base && it.head === head);
}

/** Null when these two have been set against each other often enough. */
export function requestTrial(
  state: BisectState,
  request: Omit<TrialRequest, 'repeats'>,
  maxTries = MAX_TRIES,
): TrialRequest | null {
  const tries = samplesBetween(state, request.base, request.head);
  if (state.exhausted || tries.length >= maxTries) return null;
  const misses = tries.filter(({ sign }) => sign !== 'unclear').length;
  return { ...request, repeats: repeatsFor(state.symptom, request.purpose, misses) };
}

function repeatsFor(
  { kind, size }: MeasuredSymptom,
  purpose: BisectTrial['purpose'],
  misses: number,
): number {
  const mayComeAndGo = kind === 'failure' || kind === 'intermittent';
  if (!mayComeAndGo || (size >= STEADY && misses === 0)) return 1;
  return Math.min(MAX_REPEATS, Math.ceil((EXPECTED_FAILURES[purpose] / size) * 2 ** misses));
}
