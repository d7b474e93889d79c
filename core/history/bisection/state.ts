import { MAX_REPEATS } from '../../options/shared.ts';
import type { CommitGraph } from './commit-graph.ts';
import type { BisectTrial, MeasuredSymptom, TrialReading } from './trial.ts';

export type TrialSample = TrialReading & Pick<BisectTrial, 'base' | 'head'>;

/** The input of the search for one symptom's cause. */
export interface BisectState {
  symptom: MeasuredSymptom;
  graph: CommitGraph;
  /** The result of each trial that ran this symptom's case, oldest first. */
  seen: TrialSample[];
  unbuilt: Set<string>;
  /** Commits already blamed for a similar symptom, which are tried first. */
  suspects: string[];
  /** The bisection may run no more trials. */
  exhausted: boolean;
}

/** The trial that one symptom's search needs next. */
export interface TrialRequest extends Omit<BisectTrial, 'names'> {
  /** From the last good commit to the first bad one. A trial of any of them helps. */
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

/** Null when the two commits have been compared often enough. */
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

/** Only `proven` is statistically sure. The others guide the search, and may change. */
type CommitMark = 'proven' | 'bad' | 'good' | 'skipped';

/**
 * Reads a trial for the kind of failure that is sought. When a crash is sought, a wrong result
 * counts as fine. When a wrong result is sought, a crash hides it and counts as unclear.
 */
export function forSoughtFailure({ fatal }: TrialSample, trial: TrialSample): TrialSample {
  if (fatal === undefined || trial.fatal === undefined || trial.fatal === fatal) return trial;
  return { ...trial, sign: fatal ? 'fine' : 'unclear', size: 0 };
}

/** Marks the commits of a line by the trials so far. */
export function markCommits(line: string[], state: BisectState): Map<string, CommitMark> {
  const { symptom, seen, unbuilt } = state;
  const marks = new Map<string, CommitMark>();
  const onLine = new Set(line);
  const [good] = line;
  for (const trial of seen.filter(({ base, head }) => onLine.has(base) && onLine.has(head))) {
    const isAgainstGood = trial.base === good;
    // Two commits may be equally slow, so a time means something only beside the good one's.
    if (!isAgainstGood && symptom.kind === 'slowdown') continue;
    const found = isAgainstGood ? againstGood(trial, symptom) : againstAnother(trial, symptom);
    if (found && marks.get(found[0]) !== 'proven') marks.set(...found);
  }
  for (const id of unbuilt) if (!marks.has(id)) marks.set(id, 'skipped');
  return marks;
}

function againstGood(
  { head, sign, size }: TrialSample,
  symptom: MeasuredSymptom,
): [string, CommitMark] {
  if (sign === 'worse') return [head, 'proven'];
  if (sign === 'unclear') return [head, 'skipped'];
  return [head, sign === 'suspect' && resembles(size, symptom) ? 'bad' : 'good'];
}

function againstAnother(trial: TrialSample, symptom: MeasuredSymptom): [string, CommitMark] | null {
  if (trial.sign === 'unclear') return null;
  if (trial.sign === 'base-too' && resembles(trial.size, symptom)) return [trial.base, 'bad'];
  return againstGood(trial, symptom);
}

function resembles(size: number, symptom: MeasuredSymptom): boolean {
  return size > (symptom.kind === 'slowdown' ? Math.sqrt(symptom.size) : symptom.size / 4);
}
