import { mean } from 'simple-statistics';

/** A change in time of this share or more matters to maintainers. */
export const NOTABLE_CHANGE = 0.05;

export function geometricMean(ratios: number[]): number {
  return Math.exp(mean(ratios.map(Math.log)));
}
