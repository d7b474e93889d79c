import type { Timing } from '../protocol/timing.ts';
import { USUAL_TARGET } from '../statistics/screening.ts';
import { isRecovery, type LevelChange, nextChange, type SeriesSample } from './change-points.ts';
import type { NightlyDiff, SuspectedShift, SuspectedSlowdown } from './nightly-diff.ts';
import type { SeriesReading } from './series-readings.ts';

/** One quantity of a track: a value for each of some points, and the changes of level among them. */
export interface StoredSeries {
  pointIds: number[];
  values: number[];
  steps: (LevelChange | MethodChange)[];
}

/** From the value at place `after` on, the case was timed in another way. That is never a step. */
export interface MethodChange {
  kind: 'method';
  from: Timing['method'];
  to: Timing['method'];
  after: number;
  /** By how much the logarithms of the values jumped, which is taken out before steps are sought. */
  jump: number;
}

export function levelChangesOf({ steps }: StoredSeries): LevelChange[] {
  return steps.filter((step) => step.kind !== 'method');
}

export function methodChangesOf({ steps }: StoredSeries): MethodChange[] {
  return steps.filter((step) => step.kind === 'method');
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
  const series = {
    pointIds: [...known.pointIds, pointId],
    values: [...known.values, reading.value],
    steps: [...known.steps],
  };
  const from = methodChangesOf(known).at(-1)?.to ?? 'process';
  const { method: to = from } = reading;
  if (to !== from) {
    const jump = jumpOfLast(samplesOf(series, conditionsOf), reading);
    series.steps.push({ kind: 'method', from, to, after: known.values.length, jump });
  }
  const change = nextChange(samplesOf(series, conditionsOf), levelChangesOf(series), reading);
  if (!change) return { series, movement: null };
  series.steps.push(change);
  const recovered = isRecovery(levelChangesOf(series));
  return { series, movement: { reading, ...locateChange(change, series.pointIds), recovered } };
}

function samplesOf(
  series: StoredSeries,
  conditionsOf: (pointId: number) => Omit<SeriesSample, 'level'>,
): SeriesSample[] {
  const changes = new Map(methodChangesOf(series).map(({ after, jump }) => [after, jump]));
  const samples: SeriesSample[] = [];
  let jumps = 0;
  for (const [place, id] of series.pointIds.entries()) {
    const { reference, class: deviceClass } = conditionsOf(id);
    // Values against a new reference have nothing earlier to be joined to.
    jumps = samples.at(-1)?.reference === reference ? jumps + (changes.get(place) ?? 0) : 0;
    const level = Math.log(series.values[place] ?? 1) - jumps;
    samples.push({ level, reference, class: deviceClass });
  }
  return samples;
}

/** A ratio of 1 is 1 by any method, so a slowdown that comes with the new one is still found. */
function jumpOfLast(samples: SeriesSample[], { relative }: SeriesReading): number {
  const [previous, last] = [samples.at(-2), samples.at(-1)];
  if (!previous || !last || (relative && Math.abs(previous.level) < USUAL_TARGET)) return 0;
  return last.level - previous.level;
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
