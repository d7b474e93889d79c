import { EMPTY_SERIES, extendSeries } from '../../core/history/time-series.ts';
import { randomness } from './timing-simulation.ts';

/**
 * Feeds a series of ratios to the real search for steps, a night at a time, and gives what it found
 * with the night of each find. `night(n)` gives the true ratio, or `{ ratio, ...conditions }`.
 */
export function simulateSeries({ nights, night, noise = 0.01, seed = 0, relative = true }) {
  const { normal } = randomness(seed);
  const truthOf = (n) => {
    const truth = night(n);
    return {
      reference: 'r',
      class: 'c',
      ...(typeof truth === 'number' ? { ratio: truth } : truth),
    };
  };
  const found = [];
  let series = EMPTY_SERIES;
  for (let n = 0; n < nights; n++) {
    const { ratio, confirmed, spread = 0.01, method } = truthOf(n);
    const value = ratio * Math.exp(noise * normal());
    const reading = { quantity: 'ratio', name: '', value, spread, relative, confirmed, method };
    const next = extendSeries(series, n, reading, truthOf);
    series = next.series;
    if (next.movement) found.push({ ...next.movement, on: n });
  }
  return found;
}
