import type { BisectState, TrialSample } from './state.ts';
import type { MeasuredSymptom } from './trial.ts';

/** Only `proven` is beyond chance. The others steer the search, and a later trial may undo them. */
export type CommitMark = 'proven' | 'bad' | 'good' | 'skipped';

/**
 * A trial as it bears on the failure that is sought. A wrong result is not that crash, and a crash
 * hides whether the result would be wrong.
 */
export function forSoughtFailure({ fatal }: TrialSample, trial: TrialSample): TrialSample {
  if (fatal === undefined || trial.fatal === undefined || trial.fatal === fatal) return trial;
  return { ...trial, sign: fatal ? 'fine' : 'unclear', size: 0 };
}

/** What the trials so far make of the commits of a line. */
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
