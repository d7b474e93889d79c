import { sum } from 'simple-statistics';
import type { SideName } from '../../../protocol/job.ts';
import { isTrustworthy, type Timing, type TimingSummary } from '../../../protocol/timing.ts';
import type { TimingLedger } from '../ledger.ts';

/** For each row of a model all of whose ops were timed: their times, weighted by their counts. */
export function predictionsOf(
  { modelOps }: TimingLedger,
  timings: Timing[],
): TimingSummary['predictions'] {
  const byName = new Map(timings.filter(isTrustworthy).map((timing) => [timing.name, timing]));
  return [...modelOps.values()].flatMap(({ row, tokens, ops }) => {
    const total = (read: (timing: Timing | undefined) => number | undefined): number =>
      sum(ops.map(([shape, times]) => times * (read(byName.get(shape)) ?? Number.NaN)));
    const timeOf = (side: SideName): number => total((timing) => timing?.[side]?.microseconds);
    const [base, head] = [timeOf('base'), timeOf('head')];
    if (Number.isNaN(base + head)) return [];
    const bound = (end: 'low' | 'high'): number =>
      total((it) =>
        it?.base && it.interval ? it.base.microseconds * it.interval[end] : undefined,
      ) / base;
    const work = { amount: tokens, unit: 'token' } as const;
    return {
      name: row,
      ratio: head / base,
      interval: { low: bound('low'), high: bound('high') },
      base: { microseconds: base, work },
      head: { microseconds: head, work },
    };
  });
}
