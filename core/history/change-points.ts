import { median, sum } from 'simple-statistics';
import { errorOfMedian, updateNoise } from '../statistics/noise.ts';
import { logOdds, USUAL_TARGET } from '../statistics/screening.ts';

/** One night's value of a series. */
export interface SeriesSample {
  /** Its logarithm, so that a difference is a ratio. */
  level: number;
  /** Values that were measured against different references can't be compared at all. */
  reference: string | null;
  /** A new driver may bring a step. Older nights then say nothing of later ones. */
  class: string;
}

/** A change of level. `before` and `after` are places among the samples. */
export interface LevelChange {
  kind: 'step' | 'creep';
  from: number;
  to: number;
  /** Null where the old level is the reference's own. */
  before: number | null;
  after: number;
}

export interface SeriesPrior {
  /** The assumed night-to-night spread, used until the series has enough values. */
  spread: number;
  /** The values are ratios to the reference, so they should start at 1. */
  relative: boolean;
  /** Tonight's job has itself confirmed that the ratio is above 1. */
  confirmed?: boolean;
}

const BASELINE_NIGHTS = 30;
/** How many nights after its start a step may still be found. */
const REACH = 10;
const ALARM = 6;
/** One night alone never reaches `ALARM`, so a change this large is reported without it. */
const LARGE = { change: Math.log(1.05), spreads: 5 };
/** Creep is judged between medians of this many nights. */
const CREEP_NIGHTS = 5;

/** The change that the last sample reveals, given the changes already found. */
export function nextChange(
  samples: SeriesSample[],
  known: LevelChange[],
  { spread: prior, relative, confirmed }: SeriesPrior,
): LevelChange | null {
  const start = startOfSame(samples, samples.length - 1, 'reference');
  const last = known.findLast(({ after }) => after >= start);
  const since = last?.after ?? start;
  const spread = spreadOf(samples, start, known, prior);
  const step = findStep(samples, since, spread);
  if (step) return step;

  const levels = levelsOf(samples.slice(since));
  const rise = confirmed && confirmedRise(levels, since, last?.to ?? 0);
  if (rise) return rise;
  if (!last && relative) return findCreep(levels, since, spread, null);
  const anchor = last?.kind === 'creep' ? last.to : median(levels.slice(0, CREEP_NIGHTS));
  return levels.length < 2 * CREEP_NIGHTS ? null : findCreep(levels, since, spread, anchor);
}

function levelsOf(samples: SeriesSample[]): number[] {
  return samples.map(({ level }) => level);
}

/** Where the unbroken run of samples begins that share this one's reference or class. */
function startOfSame(samples: SeriesSample[], place: number, key: 'reference' | 'class'): number {
  const own = samples[place]?.[key];
  return samples.findLastIndex((sample, index) => index < place && sample[key] !== own) + 1;
}

/** Taken from night-to-night differences, which neither steps nor creep inflate. */
function spreadOf(
  samples: SeriesSample[],
  start: number,
  known: LevelChange[],
  prior: number,
): number {
  const first = Math.max(start, samples.length - BASELINE_NIGHTS - 2);
  const levels = levelsOf(samples.slice(first, -1));
  // Known jumps are left out only while the series is short. Later the median ignores them anyway,
  // and leaving out false ones would hide the case's noise for good.
  const isYoung = levels.length <= CREEP_NIGHTS;
  const differences = levels.flatMap((level, index) => {
    const previous = levels[index - 1];
    const isJump = isYoung && known.some(({ after }) => after === first + index);
    return previous === undefined || isJump ? [] : [(level - previous) / Math.SQRT2];
  });
  return updateNoise({ spread: prior, weight: 1 }, differences).spread;
}

/** A clipped cumulative sum from each recent night on, against the nights before that one. */
function findStep(samples: SeriesSample[], since: number, spread: number): LevelChange | null {
  const tonight = samples.length - 1;
  const earliest = Math.max(since + 1, tonight - REACH + 1, startOfSame(samples, tonight, 'class'));
  let best: { odds: number; step: LevelChange } | null = null;
  for (let after = tonight; after >= earliest; after--) {
    const first = Math.max(
      since,
      after - BASELINE_NIGHTS,
      startOfSame(samples, after - 1, 'class'),
    );
    const baseline = levelsOf(samples.slice(first, after));
    const recent = levelsOf(samples.slice(after));
    const [from, to] = [median(baseline), median(recent)];
    const error = Math.hypot(spread, errorOfMedian(spread, baseline.length));
    const sign = Math.sign(to - from);
    const isLarge = Math.abs(to - from) >= Math.max(LARGE.change, LARGE.spreads * error);
    const odds =
      after === tonight && isLarge
        ? ALARM
        : sum(recent.map((level) => logOdds(sign * (level - from), error)));
    if (odds < ALARM || (best && odds <= best.odds)) continue;
    const before = first + lastAtOldLevel(baseline, from, to);
    best = { odds, step: { kind: 'step', from, to, before, after } };
  }
  return best?.step ?? null;
}

/** A slowdown that was confirmed need not stand out from the nights, unless it is already known. */
function confirmedRise(levels: number[], since: number, from: number): LevelChange | null {
  const tonight = levels.length - 1;
  const to = levels[tonight] ?? 0;
  if (from > USUAL_TARGET / 2 || to < USUAL_TARGET) return null;
  const before = lastAtOldLevel(levels, from, to);
  return {
    kind: before === tonight - 1 ? 'step' : 'creep',
    from,
    to,
    before: before < 0 ? null : since + before,
    after: since + tonight,
  };
}

/** A bisection must start from a night that surely was at the old level. -1 if there is none. */
function lastAtOldLevel(levels: number[], from: number, to: number): number {
  return levels.findLastIndex((level) => (level - from) / (to - from) < 1 / 3);
}

/** How far the latest nights stand from `anchor`, or without one from the reference itself. */
function findCreep(
  levels: number[],
  since: number,
  spread: number,
  anchor: number | null,
): LevelChange | null {
  const recent = levels.slice(-CREEP_NIGHTS);
  const [from, to] = [anchor ?? 0, median(recent)];
  const error = errorOfMedian(spread, recent.length) * (anchor === null ? 1 : Math.SQRT2);
  if (Math.abs(to - from) < Math.max(LARGE.change, LARGE.spreads * error)) return null;
  return {
    kind: levels.length === 1 ? 'step' : 'creep',
    from,
    to,
    before: anchor === null ? null : since,
    after: since + levels.length - 1,
  };
}

/** Whether the last of these changes undoes all the rises that had not been undone. */
export function isRecovery(changes: LevelChange[]): boolean {
  let excess = 0;
  let recovered = false;
  for (const { from, to } of changes) {
    const left = excess + to - from;
    recovered = excess > 0 && left <= Math.max(USUAL_TARGET / 2, excess / 4);
    excess = recovered ? 0 : Math.max(left, 0);
  }
  return recovered;
}
