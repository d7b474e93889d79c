import { median } from 'simple-statistics';
import type { Timing } from '../../protocol/timing.ts';
import { errorOfMedian, type Noise, scatterOf, updateNoise } from '../../statistics/noise.ts';
import { type Direction, screen, targetFor, USUAL_TARGET } from '../../statistics/screening.ts';
import {
  type Bet,
  boldnessFor,
  confidenceInterval,
  LEAST_CHANGE,
  mirrored,
  wealthAbove,
} from '../../statistics/sequential-test.ts';
import type { PairEvidence, TimingSample } from './evidence.ts';

/** How far the timing of one case or model has got. */
type SeriesStage =
  | { name: 'screening' }
  | { name: 'promoted'; direction: Direction }
  /** `from` is the first of the fresh pairs, and `alpha` the error that the claim may risk. */
  | { name: 'confirming'; direction: Direction; from: number; alpha: number }
  | { name: 'confirmed'; direction: Direction }
  | { name: 'cleared' | 'undecided' | 'troubled' };

/** A crash or hang of head alone is the change's fault once it has come this often in a row. */
export const DEATHS_TO_BLAME = 3;

const MAX_SCREENING_PAIRS = 10;
const MAX_CONFIRMING_PAIRS = 40;
/** With its noise known from this many pairs, one more can clear a case. */
const WELL_KNOWN = 4;
/** A case whose noise or interval leaves room for a larger change is not cleared. */
const MOST_HIDDEN = 0.1;
const INTERVAL_ALPHA = 0.05;

/** One subject's pairs, and what they show. An op's case and a model's row are treated alike. */
export class PairSeries {
  readonly pairs: PairEvidence[] = [];
  /** One for each pair that gave two times. */
  readonly bets: Bet[] = [];
  stage: SeriesStage = { name: 'screening' };
  noise: Noise;
  /** The median shift. */
  shift = 0;
  /** The device was hot or in other use around one of its pairs. */
  disturbed = false;
  #known: Noise;
  /** Its first pair had turns enough to show how noisy it is. */
  #hasTurns = false;

  constructor(known: Noise) {
    this.#known = known;
    this.noise = updateNoise(known, []);
  }

  /** `allot` gives the false-alarm rate that the next confirmation in a direction may use. */
  add(pair: PairEvidence, allot: (direction: Direction) => number): void {
    this.pairs.push(pair);
    if (!('time' in pair.base && 'time' in pair.head)) {
      this.stage = { name: 'troubled' };
      return;
    }
    if (this.stage.name === 'promoted') {
      const { direction } = this.stage;
      const from = this.bets.length;
      this.stage = { name: 'confirming', direction, from, alpha: allot(direction) };
    }
    // The bet is placed from the earlier pairs alone.
    const boldness = boldnessFor(this.shift, this.noise.spread);
    const times = [pair.base.time.microseconds, pair.head.time.microseconds] as const;
    const inTurns = (pair.turns?.length ? pair.turns : [times]).map(([base, head]) =>
      Math.log(head / base),
    );
    this.bets.push({ shift: median(inTurns), boldness });
    if (this.bets.length === 1) this.#learnFromTurns(inTurns);
    const shifts = this.bets.map((bet) => bet.shift);
    this.shift = median(shifts);
    this.noise = updateNoise(this.#known, shifts);
    if (this.stage.name === 'screening') this.stage = this.#screened(shifts);
    else if (this.stage.name === 'confirming') this.stage = this.#tested(this.stage);
    else if (this.stage.name === 'undecided') this.stage = this.#reconsidered();
  }

  /** How many pairs in a row, up to the last, killed head and not base. */
  get headDeaths(): number {
    const spared = this.pairs.findLastIndex(
      ({ base, head }) => !isFatal(head) || !('time' in base),
    );
    return this.pairs.length - 1 - spared;
  }

  /** The smallest change that its noise lets one see, or null while that noise is a guess. */
  get sensitivity(): number | null {
    return this.noise.weight > 0 || this.#hasTurns
      ? Math.expm1(targetFor(this.noise.spread))
      : null;
  }

  /** A 95% interval for head's time over base's. */
  get interval(): NonNullable<Timing['interval']> {
    const { bets, shift, noise } = this;
    const exact = confidenceInterval(bets, INTERVAL_ALPHA);
    const margin = 1.96 * errorOfMedian(noise.spread, bets.length);
    const [low, high] = exact ?? [shift - margin, shift + margin];
    return {
      low: Math.exp(Math.min(low, shift)),
      high: Math.exp(Math.max(high, shift)),
      exact: exact !== null,
    };
  }

  /** A noisy case is screened for more than 3%, and must not be cleared while it shows about that. */
  get #leans(): boolean {
    const error = errorOfMedian(this.noise.spread, this.bets.length);
    return Math.abs(this.shift) > Math.max(USUAL_TARGET / 2, error);
  }

  /** Turns show the noise within a pair of processes, and nothing of a process's own bias. */
  #learnFromTurns(shifts: number[]): void {
    this.#hasTurns = shifts.length >= WELL_KNOWN;
    if (!this.#hasTurns) return;
    const error = errorOfMedian(scatterOf(shifts), shifts.length);
    this.#known = { ...this.#known, spread: Math.max(this.#known.spread, error) };
  }

  #screened(shifts: number[]): SeriesStage {
    const { spread } = this.noise;
    const answer = screen(shifts, spread);
    if (answer === 'slower' || answer === 'faster') return { name: 'promoted', direction: answer };
    if (answer === 'clear' && shifts.length >= this.#pairsToClear() && !this.#leans) {
      return this.#seemsUnchanged(shifts.length);
    }
    return { name: shifts.length < MAX_SCREENING_PAIRS ? 'screening' : 'undecided' };
  }

  /** One pair says nothing of the noise, and one outlier among three can pass for a noisy case. */
  #pairsToClear(): number {
    if (targetFor(this.noise.spread) > USUAL_TARGET) return 4;
    return this.#hasTurns || this.#known.weight >= WELL_KNOWN ? 1 : 2;
  }

  /** One outlier stretches the interval of a quiet case, and a few more pairs may narrow it again. */
  #seemsUnchanged(pairsInStage: number): SeriesStage {
    if ((this.sensitivity ?? 0) > MOST_HIDDEN) return { name: 'undecided' };
    const { low, high } = this.interval;
    if (low >= 1 - MOST_HIDDEN && high <= 1 + MOST_HIDDEN) return { name: 'cleared' };
    return pairsInStage < MAX_SCREENING_PAIRS ? this.stage : { name: 'undecided' };
  }

  /** A case too noisy for the screen is settled by its interval, once that is narrow enough. */
  #reconsidered(): SeriesStage {
    const [up, down] = [this.bets, mirrored(this.bets)];
    const isAbove = (bound: number, bets: Bet[]): boolean =>
      wealthAbove(bound, bets) > 2 / INTERVAL_ALPHA;
    if (isAbove(LEAST_CHANGE, up)) return { name: 'promoted', direction: 'slower' };
    if (isAbove(LEAST_CHANGE, down)) return { name: 'promoted', direction: 'faster' };
    const hidesLittle =
      isAbove(Math.log1p(-MOST_HIDDEN), up) && isAbove(-Math.log1p(MOST_HIDDEN), down);
    return hidesLittle && !this.#leans ? { name: 'cleared' } : this.stage;
  }

  #tested(stage: Extract<SeriesStage, { name: 'confirming' }>): SeriesStage {
    const { direction, from, alpha } = stage;
    const fresh = this.bets.slice(from);
    const bets = direction === 'slower' ? fresh : mirrored(fresh);
    if (wealthAbove(LEAST_CHANGE, bets) >= 1 / alpha) return { name: 'confirmed', direction };
    const shifts = fresh.map(({ shift }) => shift);
    if (shifts.length >= 4 && screen(shifts, this.noise.spread) === 'clear' && !this.#leans) {
      return this.#seemsUnchanged(shifts.length);
    }
    return fresh.length < MAX_CONFIRMING_PAIRS ? stage : { name: 'undecided' };
  }
}

function isFatal(sample: TimingSample): boolean {
  return 'trouble' in sample && ['crashed', 'hung'].includes(sample.trouble.kind);
}
