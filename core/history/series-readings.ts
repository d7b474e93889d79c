import type { Measure } from '../protocol/history.ts';
import type { JobResult } from '../protocol/result.ts';
import { isTrustworthy, type Timing } from '../protocol/timing.ts';
import { UNKNOWN_NOISE } from '../statistics/noise.ts';
import { USUAL_TARGET } from '../statistics/screening.ts';
import type { SeriesPrior } from './change-points.ts';

/** `ratio` is head's time over the reference's, and `reference` that build's own. */
export type SeriesQuantity = 'ratio' | 'reference' | Measure;

/** One night's value for one series. */
export interface SeriesReading extends SeriesPrior {
  quantity: SeriesQuantity;
  /** The case or the model's row. It is empty for a measure. */
  name: string;
  value: number;
  /** Only of a timing. */
  method?: Timing['method'];
}

/** A kept build folder makes the time depend on what changed, and so it scatters most. */
const MEASURE_SPREADS: Record<Measure, number> = {
  libraryBytes: 0.005,
  buildSeconds: 0.3,
  suiteSeconds: 0.05,
};

/** An absolute time drifts with the GPU's clock and temperature, unlike a paired ratio. */
const DRIFT = 0.02;

export function measureReadings(values: Record<Measure, number | null>): SeriesReading[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const quantity = key as Measure;
    const spread = MEASURE_SPREADS[quantity];
    return value !== null && value > 0
      ? [{ quantity, name: '', value, spread, relative: false }]
      : [];
  });
}

export function timingReadings({ timings }: JobResult): SeriesReading[] {
  return timings.flatMap((timing): SeriesReading[] => {
    const { name, ratio, base, method } = timing;
    if (!ratio || !base || !isTrustworthy(timing)) return [];
    const spread = spreadOf(timing);
    const confirmed = timing.result === 'slower';
    const own = { value: base.microseconds, spread: Math.hypot(spread, DRIFT) };
    return [
      { quantity: 'ratio', name, method, value: ratio, spread, relative: true, confirmed },
      { quantity: 'reference', name, method, ...own, relative: false },
    ];
  });
}

/** A noisy case's spread follows from its sensitivity. A quiet case gets the default. */
function spreadOf({ sensitivity, pairs }: Timing): number {
  const target = Math.log1p(sensitivity ?? 0);
  const ofPair = target > USUAL_TARGET ? target / 1.5 : 0;
  return Math.max(ofPair / Math.sqrt(pairs), UNKNOWN_NOISE.spread);
}
