import { bisect } from 'simple-statistics';

// A sequential test by betting (e-values). The side that runs first in a pair is random, so despite
// drift and outliers a shift is as likely to be above the true change as below it. Bets on either
// direction then gain nothing on average, and by Ville's inequality a stake of 1 reaches 1/α with
// probability at most α.

/** One pair's shift, and how boldly it was bet on. That must be chosen before the pair is run. */
export interface Bet {
  shift: number;
  boldness: number;
}

/** The smallest change that counts. */
export const LEAST_CHANGE = 0.01;

/** One pair never loses more than this share of the wealth. */
const STAKE = 0.9;

/** The boldness that suits a shift of this size under noise of this spread, or one that it can show. */
export function boldnessFor(expected: number, spread: number): number {
  return Math.max(Math.abs(expected) - LEAST_CHANGE, LEAST_CHANGE, spread / 2) / spread ** 2;
}

/** What a stake of 1 has become by betting that the true shift is above `bound`: an e-value. */
export function wealthAbove(bound: number, bets: Bet[]): number {
  return bets.reduce(
    (wealth, { shift, boldness }) => wealth * (1 + STAKE * Math.tanh(boldness * (shift - bound))),
    1,
  );
}

export function mirrored(bets: Bet[]): Bet[] {
  return bets.map((bet) => ({ ...bet, shift: -bet.shift }));
}

/** The error that the `rank`th claim may risk, counted from 1. All ranks together risk `alpha`. */
export function shareOfError(alpha: number, rank: number): number {
  return alpha / (rank * (rank + 1));
}

/** Beyond any real shift, and near enough for the search to be exact. */
const FAR = 50;

/**
 * The shifts that betting can't rule out. It holds with probability 1 − `alpha` whenever the
 * sampling stopped. Null while there are too few pairs to rule out any.
 */
export function confidenceInterval(bets: Bet[], alpha: number): [number, number] | null {
  const enough = 2 / alpha;
  if (wealthAbove(-FAR, bets) <= enough) return null;
  const lowest = (those: Bet[]): number =>
    bisect((bound) => wealthAbove(bound, those) - enough, -FAR, FAR, 100, 1e-7);
  return [lowest(bets), -lowest(mirrored(bets))];
}
