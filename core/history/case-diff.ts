import { type CaseState, isFailing, isSupported, wentWrong } from '../protocol/case-states.ts';
import type { CaseChange } from '../protocol/result.ts';
import type { TrackUpdate } from './case-transitions.ts';
import type { NightlyDiff, WorseCase } from './nightly-diff.ts';

export type CaseDiff = Pick<NightlyDiff, 'worse' | 'better' | 'renamed'>;

/** What a track's earlier nights say of cases, by their numbers. */
export interface EarlierNights {
  /** The id of the job that last ran the case. */
  lastRun: (caseNumber: number) => string | null;
  flakedLately: Set<number>;
}

/** Sorts a night's transitions into worse, better and renamed cases. `changes` are its job's. */
export function diffCases(
  { names, transitions }: TrackUpdate,
  changes: CaseChange[],
  past: EarlierNights,
): CaseDiff {
  const nameOf = (number: number): string => names[number] ?? '';
  const byName = new Map(
    transitions.map((transition) => [nameOf(transition.caseNumber), transition]),
  );
  const renames = transitions.flatMap(({ formerNumber, caseNumber, before }) =>
    formerNumber !== null && wentWrong(before) ? [[nameOf(formerNumber), nameOf(caseNumber)]] : [],
  );
  const renamed: NightlyDiff['renamed'] = Object.fromEntries(renames);
  const better = [...byName]
    .filter(([, { before, now }]) => wentWrong(before) && (now === 'passed' || now === 'absent'))
    .filter(([name]) => !Object.hasOwn(renamed, name))
    .map(([name, { before, now }]) => ({ name, before, now }));

  const judged = new Map(changes.map((change) => [change.name, change]));
  const worse = [...byName].flatMap(([name, transition]): WorseCase[] => {
    const { now, formerNumber, caseNumber } = transition;
    const { change = null, kind = null, base = null, head = null } = judged.get(name) ?? {};
    // If base has the case, it is not new: an earlier night's listing was incomplete.
    const before = transition.before === 'absent' && base ? 'not-run' : transition.before;
    if (!isWorse(before, now, change)) return [];
    // A job has no change for a case that neither side supports.
    const records = head ? { head, base } : { head: UNSUPPORTED, base: UNSUPPORTED };
    const lastGood = past.lastRun(formerNumber ?? caseNumber);
    const flakedLately = past.flakedLately.has(formerNumber ?? caseNumber);
    return [{ name, before, now, kind, change, ...records, lastGood, flakedLately }];
  });
  return { worse, better, renamed };
}

const UNSUPPORTED = { outcome: 'unsupported', failures: 0, runs: 0 } as const;

function isWorse(before: CaseState, now: CaseState, change: WorseCase['change']): boolean {
  if (!wentWrong(now)) return false;
  if (change === 'regressed' || change === 'lost-support') return true;
  if (before === 'not-run') return false;
  // A new parameter makes several cases of one, and the judge calls those that lack support added.
  if (now === 'unsupported') return isSupported(before) && change !== 'added';
  if (now === 'flaky') return before !== 'flaky' && !isFailing(before);
  return !isFailing(before) || (before === 'failed' && now !== 'failed');
}
