import type { Timing } from '../protocol/timing.ts';
import type { NightlyDiff, SuspectedShift, SuspectedSlowdown } from './nightly-diff.ts';
import type { SeriesShift } from './time-series.ts';

export type SeriesDiff = Pick<
  NightlyDiff,
  'slower' | 'slowerDevice' | 'recovered' | 'recoveredDevice' | 'measures'
>;

/** What a night's movements mean. */
export function diffSeries(
  shifts: SeriesShift[],
  timings: Timing[],
  pointOf: (id: number) => { jobId: string; environmentHash: string },
): SeriesDiff {
  const proposalOf = ({ kind, ratio, before, after }: SeriesShift): SuspectedShift => ({
    kind,
    ratio,
    lastGood: before === null ? null : pointOf(before).jobId,
    firstBad: pointOf(after).jobId,
  });
  const subjects = new Map(timings.map(({ name, subject }) => [name, subject]));
  const timingProposalOf = (shift: SeriesShift): SuspectedSlowdown => {
    const { name } = shift.reading;
    return { name, subject: subjects.get(name) ?? 'op', ...proposalOf(shift) };
  };
  const rose = ({ ratio }: SeriesShift): boolean => ratio > 1;
  const cameWithEnvironment = ({ kind, before, after }: SeriesShift): boolean =>
    kind === 'step' &&
    before !== null &&
    pointOf(before).environmentHash !== pointOf(after).environmentHash;
  const recoveredAmong = (some: SeriesShift[]): string[] =>
    some.filter(({ recovered }) => recovered).map(({ reading }) => reading.name);

  const ratios = shifts.filter(({ reading }) => reading.quantity === 'ratio');
  const references = shifts.filter(({ reading }) => reading.quantity === 'reference');
  return {
    slower: ratios.filter(rose).map(timingProposalOf),
    slowerDevice: references.filter(rose).filter(cameWithEnvironment).map(timingProposalOf),
    recovered: recoveredAmong(ratios),
    recoveredDevice: recoveredAmong(references),
    measures: shifts.flatMap((shift) => {
      const measure = shift.reading.quantity;
      if (measure === 'ratio' || measure === 'reference') return [];
      return [{ measure, ...proposalOf(shift) }];
    }),
  };
}
