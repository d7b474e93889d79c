import type { Timing } from '../protocol/timing.ts';
import type { News, Proposal, TimingProposal } from './news.ts';
import type { Movement } from './series.ts';

export type SeriesNews = Pick<
  News,
  'slower' | 'slowerDevice' | 'recovered' | 'recoveredDevice' | 'measures'
>;

/** What a night's movements mean. */
export function seriesNewsOf(
  movements: Movement[],
  timings: Timing[],
  pointOf: (id: number) => { jobId: string; environmentHash: string },
): SeriesNews {
  const proposalOf = ({ kind, ratio, before, after }: Movement): Proposal => ({
    kind,
    ratio,
    lastGood: before === null ? null : pointOf(before).jobId,
    firstBad: pointOf(after).jobId,
  });
  const subjects = new Map(timings.map(({ name, subject }) => [name, subject]));
  const timingProposalOf = (movement: Movement): TimingProposal => {
    const { name } = movement.reading;
    return { name, subject: subjects.get(name) ?? 'op', ...proposalOf(movement) };
  };
  const rose = ({ ratio }: Movement): boolean => ratio > 1;
  const cameWithEnvironment = ({ kind, before, after }: Movement): boolean =>
    kind === 'step' &&
    before !== null &&
    pointOf(before).environmentHash !== pointOf(after).environmentHash;
  const recoveredAmong = (some: Movement[]): string[] =>
    some.filter(({ recovered }) => recovered).map(({ reading }) => reading.name);

  const ratios = movements.filter(({ reading }) => reading.quantity === 'ratio');
  const references = movements.filter(({ reading }) => reading.quantity === 'reference');
  return {
    slower: ratios.filter(rose).map(timingProposalOf),
    slowerDevice: references.filter(rose).filter(cameWithEnvironment).map(timingProposalOf),
    recovered: recoveredAmong(ratios),
    recoveredDevice: recoveredAmong(references),
    measures: movements.flatMap((movement) => {
      const measure = movement.reading.quantity;
      if (measure === 'ratio' || measure === 'reference') return [];
      return [{ measure, ...proposalOf(movement) }];
    }),
  };
}
