import { sum } from 'simple-statistics';

export type Direction = 'slower' | 'faster';

/** The shift that a quiet case is screened for. */
export const USUAL_TARGET = Math.log(1.03);

/** No one pair, however wild, can promote a case. */
const CLIP = 4;
export const PROMOTE = 4.5;
const CLEAR = -3;

/** The smallest shift that a few pairs can tell from noise of this spread. */
export function targetFor(spread: number): number {
  return Math.max(USUAL_TARGET, 1.5 * spread);
}

/** How much one shift speaks for a rise by the target, against no change. */
export function logOdds(shift: number, spread: number, target = targetFor(spread)): number {
  const odds = (target * (shift - target / 2)) / spread ** 2;
  return Math.max(-CLIP, Math.min(odds, CLIP));
}

/** Whether the shifts look like a change, like none, or (null) like neither yet. It proves nothing. */
export function screen(shifts: number[], spread: number): Direction | 'clear' | null {
  const up = sum(shifts.map((shift) => logOdds(shift, spread)));
  const down = sum(shifts.map((shift) => logOdds(-shift, spread)));
  if (up >= PROMOTE) return 'slower';
  if (down >= PROMOTE) return 'faster';
  return up <= CLEAR && down <= 0 ? 'clear' : null;
}
