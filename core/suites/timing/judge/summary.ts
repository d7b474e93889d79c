import { max, median, min, sum } from 'simple-statistics';
import type { SideName } from '../../../protocol/job.ts';
import type { Timing, TimingSummary } from '../../../protocol/timing.ts';
import { geometricMean, NOTABLE_CHANGE } from '../../../statistics/ratios.ts';
import type { TimingLedger } from '../ledger.ts';

export function summarise(timings: Timing[], { series }: TimingLedger): TimingSummary | null {
  const ratios = timings.flatMap(({ ratio }) => ratio ?? []);
  if (ratios.length === 0) return null;
  const sensitivities = timings.flatMap(({ sensitivity }) => sensitivity ?? []);
  const pairs = timings.flatMap(({ name, ratio }) => (ratio && series.get(name)?.pairs) || []);
  const secondsOf = (side: SideName): number => sum(pairs.map((pair) => pair[side].seconds));
  return {
    timed: ratios.length,
    geometricMean: geometricMean(ratios),
    best: min(ratios),
    worst: max(ratios),
    shareSlower: ratios.filter((ratio) => ratio > 1 + NOTABLE_CHANGE).length / ratios.length,
    shareFaster: ratios.filter((ratio) => ratio < 1 - NOTABLE_CHANGE).length / ratios.length,
    sensitivity:
      sensitivities.length > 0
        ? { typical: median(sensitivities), worst: max(sensitivities) }
        : null,
    seconds: { base: secondsOf('base'), head: secondsOf('head') },
  };
}
