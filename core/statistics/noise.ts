import { mean, median, medianAbsoluteDeviation } from 'simple-statistics';

// A "shift" is one pair's ln(head time / base time).

/** How much a case's shifts scatter, and how many degrees of freedom that is known from. */
export interface Noise {
  spread: number;
  weight: number;
}

/** What is assumed of a case that was never timed. A wrong guess costs time, not validity. */
export const UNKNOWN_NOISE: Noise = { spread: 0.01, weight: 0 };

const LEAST_SPREAD = 0.005;
/** Old samples count for no more than this, so that a case that has turned noisy is soon known. */
const MOST_WEIGHT = 10;
/** Turns a median absolute deviation into a normal distribution's standard deviation. */
const MAD_TO_SIGMA = 1.4826;

/** The standard deviation of two or more shifts, which no outlier inflates. */
export function scatterOf(shifts: number[]): number {
  const fewSamples = shifts.length / (shifts.length - 0.8);
  return MAD_TO_SIGMA * fewSamples * medianAbsoluteDeviation(shifts);
}

/**
 * The same, from every shift. Where processes fall into a fast and a slow kind, most shifts can be
 * alike by chance, and `scatterOf` then takes a noisy case for a quiet one.
 */
export function meanScatterOf(shifts: number[]): number {
  if (shifts.length < 2) return 0;
  const middle = median(shifts);
  const deviation = mean(shifts.map((shift) => Math.abs(shift - middle)));
  return deviation * Math.sqrt(((Math.PI / 2) * shifts.length) / (shifts.length - 1));
}

/** A median's standard error is a quarter larger than a mean's, from three values on. */
export function errorOfMedian(spread: number, values: number): number {
  return ((values < 3 ? 1 : 1.25) * spread) / Math.sqrt(values);
}

/** Blends what was known with these shifts' scatter, which no change of speed inflates. */
export function updateNoise(known: Noise, shifts: number[]): Noise {
  const fresh = Math.max(shifts.length - 1, 0);
  const seen = fresh > 0 ? scatterOf(shifts) : 0;
  const old = known.weight + 1;
  const variance = (old * known.spread ** 2 + fresh * seen ** 2) / (old + fresh);
  return {
    spread: Math.max(Math.sqrt(variance), LEAST_SPREAD),
    weight: Math.min(known.weight + fresh, MOST_WEIGHT),
  };
}
