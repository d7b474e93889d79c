import { median, sum } from 'simple-statistics';
import type { Timing, TimingProblem } from '../../protocol/timing.ts';
import {
  errorOfMedian,
  meanScatterOf,
  type Noise,
  scatterOf,
  updateNoise,
} from '../../statistics/noise.ts';
import {
  type Direction,
  logOdds,
  PROMOTE,
  screen,
  targetFor,
  USUAL_TARGET,
} from '../../statistics/screening.ts';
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
/** A confirmation goes on beyond this only with budget to spare. */
const USUAL_CONFIRMING_PAIRS = 40;
/** A case that this many pairs leave open would hold the machine for little gain. */
const MAX_PAIRS = { noisy: 60, confirming: 150 };
/** The screen lets one small slowdown in twenty through, and these log odds one in a hundred. */
const RULED_OUT = Math.log(0.01);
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
  /** For each bet, the standard error that the pair's own turns show, or else 0. */
  readonly #errors: number[] = [];
  /** Never below the noise's spread, and not fooled by shifts that are alike by chance. */
  #cautiousSpread: number;

  constructor(known: Noise) {
    this.#known = known;
    this.noise = updateNoise(known, []);
    this.#cautiousSpread = this.noise.spread;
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
    const boldness = boldnessFor(this.shift, this.#cautiousSpread);
    const times = [pair.base.time.microseconds, pair.head.time.microseconds] as const;
    const inTurns = (pair.turns?.length ? pair.turns : [times]).map(([base, head]) =>
      Math.log(head / base),
    );
    this.bets.push({ shift: median(inTurns), boldness });
    this.#learnFromTurns(inTurns);
    const shifts = this.bets.map((bet) => bet.shift);
    this.shift = median(shifts);
    this.noise = updateNoise(this.#known, shifts);
    this.#cautiousSpread = Math.max(this.noise.spread, meanScatterOf(shifts));
    this.stage = this.#nextStage();
  }

  /** The screen or a confirmation is under way, or is due. */
  get isOpen(): boolean {
    const { stage, bets } = this;
    if (stage.name === 'confirming') return bets.length - stage.from < USUAL_CONFIRMING_PAIRS;
    return stage.name === 'screening' || stage.name === 'promoted';
  }

  /** It can do without another pair, but one might yet settle it or show a small slowdown. */
  get wantsSparePair(): boolean {
    const { stage, pairs } = this;
    if (stage.name === 'confirming') return true;
    if (pairs.length >= MAX_PAIRS.noisy) return false;
    if (stage.name !== 'cleared') return stage.name === 'undecided';
    // A second look at every case is cheap only where one pair of processes takes many.
    return pairs.at(-1)?.turns !== undefined && this.#oddsOf('slower') > RULED_OUT;
  }

  /** How many pairs in a row, up to the last, killed head and not base. */
  get headDeaths(): number {
    const spared = this.pairs.findLastIndex(
      ({ base, head }) => !isFatal(head) || !('time' in base),
    );
    return this.pairs.length - 1 - spared;
  }

  /** What kept head alone from giving a time in the last pair, where more time would tell more. */
  get unfinishedOnHead(): TimingProblem | null {
    const { base, head } = this.pairs.at(-1) ?? {};
    if (!base || !head || 'trouble' in base || 'time' in head) return null;
    return isFatal(head) || head.trouble.kind === 'too-slow' ? head.trouble : null;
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

  /** The log odds of a 3% change against none. A pair whose turns disagree counts for less. */
  #oddsOf(direction: Direction): number {
    const bets = direction === 'slower' ? this.bets : mirrored(this.bets);
    return sum(
      bets.map(({ shift }, at) =>
        logOdds(shift, Math.max(this.#cautiousSpread, this.#errors[at] ?? 0), USUAL_TARGET),
      ),
    );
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

  #nextStage(): SeriesStage {
    const { stage } = this;
    if (stage.name === 'screening') return this.#screened(this.bets.map(({ shift }) => shift));
    if (stage.name === 'confirming') return this.#tested(stage);
    return stage.name === 'cleared' || stage.name === 'undecided' ? this.#reconsidered() : stage;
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

  /** After a spare pair. A case too noisy for the screen is settled by its interval. */
  #reconsidered(): SeriesStage {
    const [up, down] = [this.bets, mirrored(this.bets)];
    const isAbove = (bound: number, bets: Bet[]): boolean =>
      wealthAbove(bound, bets) > 2 / INTERVAL_ALPHA;
    if (this.#oddsOf('slower') >= PROMOTE || isAbove(LEAST_CHANGE, up)) {
      return { name: 'promoted', direction: 'slower' };
    }
    if (isAbove(LEAST_CHANGE, down)) return { name: 'promoted', direction: 'faster' };
    if (this.#leans) return { name: 'undecided' };
    if (this.stage.name === 'cleared') return this.#seemsUnchanged(MAX_SCREENING_PAIRS);
    const hidesLittle =
      isAbove(Math.log1p(-MOST_HIDDEN), up) && isAbove(-Math.log1p(MOST_HIDDEN), down);
    return hidesLittle ? { name: 'cleared' } : this.stage;
  }

  #tested(stage: Extract<SeriesStage, { name: 'confirming' }>): SeriesStage {
    const { direction, from, alpha } = stage;
    const fresh = this.bets.slice(from);
    const bets = direction === 'slower' ? fresh : mirrored(fresh);
    if (wealthAbove(LEAST_CHANGE, bets) >= 1 / alpha) return { name: 'confirmed', direction };
    // Giving up loses what the bets have won, and a second claim gets less of the error.
    if (this.#oddsOf(direction) > 0) {
      return this.bets.length < MAX_PAIRS.confirming ? stage : { name: 'undecided' };
    }
    const shifts = fresh.map(({ shift }) => shift);
    if (shifts.length >= 4 && screen(shifts, this.noise.spread) === 'clear' && !this.#leans) {
      return this.#seemsUnchanged(shifts.length);
    }
    return this.isOpen ? stage : { name: 'undecided' };
  }
}

function isFatal(sample: TimingSample): boolean {
  return 'trouble' in sample && ['crashed', 'hung'].includes(sample.trouble.kind);
}
