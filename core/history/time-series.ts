import { isRecovery, type LevelChange, nextChange, type SeriesSample } from './change-points.ts';
import type { SeriesReading } from './series-readings.ts';

/** One quantity of a track: a value for each of some points, and the changes of level among them. */
export interface StoredSeries {
  pointIds: number[];
  values: number[];
  steps: LevelChange[];
}

export const EMPTY_SERIES: StoredSeries = { pointIds: [], values: [], steps: [] };

/** What tonight's reading brought to light. `before` and `after` are points. */
export interface SeriesShift {
  reading: SeriesReading;
  kind: LevelChange['kind'];
  ratio: number;
  before: number | null;
  after: number;
  recovered: boolean;
}

/** A step's two points and its size. */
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
