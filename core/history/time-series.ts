import type { Timing } from '../protocol/timing.ts';
import { isRecovery, type LevelChange, nextChange, type SeriesSample } from './change-points.ts';
import type { NightlyDiff, SuspectedShift, SuspectedSlowdown } from './nightly-diff.ts';
import type { SeriesReading } from './series-readings.ts';

/** One quantity of a track: a value for each of some points, and the changes of level among them. */
export interface StoredSeries {
  pointIds: number[];
  values: number[];
  steps: LevelChange[];
}

export const EMPTY_SERIES: StoredSeries = { pointIds: [], values: [], steps: [] };

/** A change of level that tonight's reading revealed. `before` and `after` are point ids. */
export interface SeriesShift {
  reading: SeriesReading;
  kind: LevelChange['kind'];
  ratio: number;
  before: number | null;
  after: number;
  recovered: boolean;
}

/** The ids of the points on both sides of a change, and its size as a ratio. */
export function locateChange(
  { kind, from, to, before, after }: LevelChange,
  pointIds: number[],
): Pick<SeriesShift, 'kind' | 'ratio' | 'before' | 'after'> {
  return {
    kind,
    ratio: Math.exp(to - from),
    before: before === null ? null : (pointIds[before] ?? null),
    after: pointIds[after] ?? 0,
  };
}

/** Adds a point's reading. `conditionsOf` tells what each point was measured under. */
export function extendSeries(
  known: StoredSeries,
  pointId: number,
  reading: SeriesReading,
  conditionsOf: (pointId: number) => Omit<SeriesSample, 'level'>,
): { series: StoredSeries; movement: SeriesShift | null } {
  const pointIds = [...known.pointIds, pointId];
  const values = [...known.values, reading.value];
  const samples = pointIds.map((id, index): SeriesSample => {
    const conditions = conditionsOf(id);
    const level = Math.log(values[index] ?? 1);
    return { level, reference: conditions.reference, class: conditions.class };
  });
  const change = nextChange(samples, known.steps, reading);
  if (!change) return { series: { pointIds, values, steps: known.steps }, movement: null };
  const steps = [...known.steps, change];
  const shift = { reading, ...locateChange(change, pointIds), recovered: isRecovery(steps) };
  return { series: { pointIds, values, steps }, movement: shift };
}

type SeriesDiff = Pick<
  NightlyDiff,
  'slower' | 'slowerDevice' | 'recovered' | 'recoveredDevice' | 'measures'
>;

/** Sorts a night's shifts into slowdowns, recoveries and changes of other measures. */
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
