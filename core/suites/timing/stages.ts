import {
  type Direction,
  PROMOTE,
  screen,
  targetFor,
  USUAL_TARGET,
} from '../../statistics/screening.ts';
import { LEAST_CHANGE, wealthAbove } from '../../statistics/sequential-test.ts';
import { INTERVAL_ALPHA, type ShiftEstimate } from '../../statistics/shift-estimate.ts';

/** `from` is the first of the fresh pairs, and `alpha` the error that the claim may risk. */
interface Confirming {
  name: 'confirming';
  direction: Direction;
  from: number;
  alpha: number;
}

/** How far the timing of one case or model has got. Only a confirmation claims anything. */
export type SeriesStage =
  | { name: 'screening' }
  | { name: 'promoted'; direction: Direction }
  | Confirming
  | { name: 'confirmed'; direction: Direction }
  | { name: 'cleared' | 'undecided' | 'troubled' };

const MAX_SCREENING_PAIRS = 10;
/** A confirmation goes on beyond this only with budget to spare. */
const USUAL_CONFIRMING_PAIRS = 40;
/** A case that this many pairs leave open would hold the machine for little gain. */
const MAX_PAIRS = { noisy: 60, confirming: 150 };
/** The screen lets one small slowdown in twenty through, and these log odds one in a hundred. */
const RULED_OUT = Math.log(0.01);
/** A case whose noise or interval leaves room for a larger change is not cleared. */
const MOST_HIDDEN = 0.1;

const CLEARED = { name: 'cleared' } as const;
const UNDECIDED = { name: 'undecided' } as const;

/** The screen or a confirmation is under way, or is due. */
export function isUnderWay(stage: SeriesStage, { bets }: ShiftEstimate): boolean {
  if (stage.name === 'confirming') return bets.length - stage.from < USUAL_CONFIRMING_PAIRS;
  return stage.name === 'screening' || stage.name === 'promoted';
}

/** It can do without another pair, but one might yet settle it or show a small slowdown. */
export function mayGainFromPair(stage: SeriesStage, estimate: ShiftEstimate): boolean {
  if (stage.name === 'confirming') return true;
  if (estimate.bets.length >= MAX_PAIRS.noisy) return false;
  if (stage.name === 'cleared') return estimate.oddsOf('slower') > RULED_OUT;
  return stage.name === 'undecided';
}

/** The stage once the estimate has taken one more pair. */
export function nextStage(stage: SeriesStage, estimate: ShiftEstimate): SeriesStage {
  if (stage.name === 'screening') return screened(stage, estimate);
  if (stage.name === 'confirming') return tested(stage, estimate);
  const hadSparePair = stage.name === 'cleared' || stage.name === 'undecided';
  return hadSparePair ? reconsidered(stage, estimate) : stage;
}

function screened(stage: SeriesStage, estimate: ShiftEstimate): SeriesStage {
  const shifts = estimate.bets.map(({ shift }) => shift);
  const answer = screen(shifts, estimate.noise.spread);
  if (answer === 'slower' || answer === 'faster') return { name: 'promoted', direction: answer };
  const otherwise = shifts.length < MAX_SCREENING_PAIRS ? stage : UNDECIDED;
  const isClear = answer === 'clear' && shifts.length >= pairsToClear(estimate) && !estimate.leans;
  return isClear ? clearedOr(otherwise, estimate) : otherwise;
}

/** One pair says nothing of the noise, and one outlier among three can pass for a noisy case. */
function pairsToClear({ noise, knowsNoiseAtOnce }: ShiftEstimate): number {
  if (targetFor(noise.spread) > USUAL_TARGET) return 4;
  return knowsNoiseAtOnce ? 1 : 2;
}

/** One outlier stretches the interval of a quiet case, and a few more pairs may narrow it again. */
function clearedOr(otherwise: SeriesStage, estimate: ShiftEstimate): SeriesStage {
  if ((estimate.sensitivity ?? 0) > MOST_HIDDEN) return UNDECIDED;
  const { low, high } = estimate.interval;
  return low >= 1 - MOST_HIDDEN && high <= 1 + MOST_HIDDEN ? CLEARED : otherwise;
}

function tested(stage: Confirming, estimate: ShiftEstimate): SeriesStage {
  const { direction, from, alpha } = stage;
  const fresh = estimate.betsOn(direction).slice(from);
  if (wealthAbove(LEAST_CHANGE, fresh) >= 1 / alpha) return { name: 'confirmed', direction };
  // Giving up loses what the bets have won, and a second claim gets less of the error.
  if (estimate.oddsOf(direction) > 0) {
    return estimate.bets.length < MAX_PAIRS.confirming ? stage : UNDECIDED;
  }
  const shifts = estimate.bets.slice(from).map(({ shift }) => shift);
  if (shifts.length >= 4 && screen(shifts, estimate.noise.spread) === 'clear' && !estimate.leans) {
    return clearedOr(shifts.length < MAX_SCREENING_PAIRS ? stage : UNDECIDED, estimate);
  }
  return isUnderWay(stage, estimate) ? stage : UNDECIDED;
}

/** A case too noisy for the screen is settled by its interval, once that is narrow enough. */
function reconsidered(stage: SeriesStage, estimate: ShiftEstimate): SeriesStage {
  const exceeds = (bound: number, direction: Direction): boolean =>
    wealthAbove(bound, estimate.betsOn(direction)) > 2 / INTERVAL_ALPHA;
  if (estimate.oddsOf('slower') >= PROMOTE || exceeds(LEAST_CHANGE, 'slower')) {
    return { name: 'promoted', direction: 'slower' };
  }
  if (exceeds(LEAST_CHANGE, 'faster')) return { name: 'promoted', direction: 'faster' };
  if (estimate.leans) return UNDECIDED;
  if (stage.name === 'cleared') return clearedOr(UNDECIDED, estimate);
  const hidesLittle =
    exceeds(Math.log1p(-MOST_HIDDEN), 'slower') && exceeds(-Math.log1p(MOST_HIDDEN), 'faster');
  return hidesLittle ? CLEARED : stage;
}
