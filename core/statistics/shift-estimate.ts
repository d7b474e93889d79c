import { median, sum } from 'simple-statistics';
import { errorOfMedian, meanScatterOf, type Noise, scatterOf, updateNoise } from './noise.ts';
import { type Direction, logOdds, targetFor, USUAL_TARGET } from './screening.ts';
import { type Bet, boldnessFor, confidenceInterval, mirrored } from './sequential-test.ts';

export const INTERVAL_ALPHA = 0.05;
/** This many pairs, or turns of one pair, show how noisy a case is. */
const WELL_KNOWN = 4;

/** What the pairs so far say of one case's shift and noise. */
export class ShiftEstimate {
  /** One for each pair. */
  readonly bets: Bet[] = [];
  /** The median of the pairs. */
  shift = 0;
  noise: Noise;
  #known: Noise;
  /** Its first pair had turns enough to show how noisy it is. */
  #hasTurns = false;
  /** For each pair, the standard error that its own turns show, or else 0. */
  readonly #errors: number[] = [];
  /** Never below the noise's spread, and not fooled by shifts that are alike by chance. */
  #cautiousSpread: number;

  constructor(known: Noise) {
    this.#known = known;
    this.noise = updateNoise(known, []);
    this.#cautiousSpread = this.noise.spread;
  }

  /** Takes one pair of processes, as the shift of each of its turns. */
  add(inTurns: number[]): void {
    // The bet is placed from the earlier pairs alone.
    const boldness = boldnessFor(this.shift, this.#cautiousSpread);
    this.bets.push({ shift: median(inTurns), boldness });
    this.#learnFromTurns(inTurns);
    const shifts = this.bets.map((bet) => bet.shift);
    this.shift = median(shifts);
    this.noise = updateNoise(this.#known, shifts);
    this.#cautiousSpread = Math.max(this.noise.spread, meanScatterOf(shifts));
  }

  /** The bets, such that a positive shift speaks for this direction. */
  betsOn(direction: Direction): Bet[] {
    return direction === 'slower' ? this.bets : mirrored(this.bets);
  }

  /** The log odds of a 3% change against none. A pair whose turns disagree counts for less. */
  oddsOf(direction: Direction): number {
    return sum(
      this.betsOn(direction).map(({ shift }, at) =>
        logOdds(shift, Math.max(this.#cautiousSpread, this.#errors[at] ?? 0), USUAL_TARGET),
      ),
    );
  }

  /** Its noise shows in the first pair's turns, or is known from earlier jobs. */
  get knowsNoiseAtOnce(): boolean {
    return this.#hasTurns || this.#known.weight >= WELL_KNOWN;
  }

  /** The smallest change that its noise lets one see, or null while that noise is a guess. */
  get sensitivity(): number | null {
    const isKnown = this.noise.weight > 0 || this.#hasTurns;
    return isKnown ? Math.expm1(targetFor(this.noise.spread)) : null;
  }

  /** The standard error of `shift`. */
  get error(): number {
    return errorOfMedian(this.noise.spread, this.bets.length);
  }

  /** A 95% interval for head's time over base's. */
  get interval(): { low: number; high: number; exact: boolean } {
    const { bets, shift, error } = this;
    const exact = confidenceInterval(bets, INTERVAL_ALPHA);
    const margin = 1.96 * error;
    const [low, high] = exact ?? [shift - margin, shift + margin];
    return {
      low: Math.exp(Math.min(low, shift)),
      high: Math.exp(Math.max(high, shift)),
      exact: exact !== null,
    };
  }

  /** A noisy case is screened for more than 3%, and must not be cleared while it shows about that. */
  get leans(): boolean {
    return Math.abs(this.shift) > Math.max(USUAL_TARGET / 2, this.error);
  }

  /** Turns show the noise within a pair of processes, and nothing of a process's own bias. */
  #learnFromTurns(shifts: number[]): void {
    const areEnough = shifts.length >= WELL_KNOWN;
    const error = areEnough ? errorOfMedian(scatterOf(shifts), shifts.length) : 0;
    this.#errors.push(error);
    if (this.bets.length > 1) return;
    this.#hasTurns = areEnough;
    this.#known = { ...this.#known, spread: Math.max(this.#known.spread, error) };
  }
}
