import { groupBy } from '../../core/group-by.ts';
import type { SeriesQuantity } from '../../core/history/series-readings.ts';
import {
  EMPTY_SERIES,
  levelChangesOf,
  locateChange,
  methodChangesOf,
  type StoredSeries,
} from '../../core/history/time-series.ts';
import type { HistoryMark, HistoryPoint, Measures, Series } from '../../core/protocol/history.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import { selectRows } from '../store/bulk.ts';
import type { Database } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';
import { loadPoints } from './data-points.ts';
import {
  byNight,
  marksOf,
  type NightRange,
  type TestedPoint,
  testedPoints,
} from './night-range.ts';

type Row = StoredSeries & { trackId: number; quantity: SeriesQuantity };

interface TrackSeries {
  marks: HistoryMark[];
  of: (quantity: SeriesQuantity) => Series;
}

export async function describeMeasures(db: Database, range: NightRange): Promise<Measures> {
  const found = await seriesByTrack(db, range, DEFAULT_SUITE, '');
  const tracks = range.tracks.flatMap(({ id, ...track }) => {
    const own = found.get(id);
    if (!own) return [];
    const series = {
      libraryBytes: own.of('libraryBytes'),
      buildSeconds: own.of('buildSeconds'),
      suiteSeconds: own.of('suiteSeconds'),
    };
    return [{ ...track, marks: own.marks, series }];
  });
  return { nights: range.nights, tracks };
}

/** The series with one name, for each track that has any. */
export async function seriesByTrack(
  db: Database,
  range: NightRange,
  suite: string,
  name: string,
): Promise<Map<number, TrackSeries>> {
  const trackIds = range.tracks.map(({ id }) => id);
  const query = Prisma.sql`SELECT * FROM "Series" WHERE name = ${name} AND "trackId" = ANY(${trackIds})`;
  const rows = await selectRows<Row>(db, query);
  const found = new Map<number, TrackSeries>();
  if (rows.length === 0) return found;
  const [points, marks, pointOf] = await Promise.all([
    testedPoints(db, range, suite),
    marksOf(db, range, suite),
    loadPoints(db, rows.flatMap(pointsOfSteps)),
  ]);
  for (const [id, own] of groupBy(rows, ({ trackId }) => trackId)) {
    const of = (quantity: SeriesQuantity): Series => {
      const series = own.find((each) => each.quantity === quantity) ?? EMPTY_SERIES;
      return describeSeries(range, points.get(id) ?? [], series, pointOf);
    };
    found.set(id, { marks: [...marks(id), ...methodMarks(own[0], points.get(id) ?? [])], of });
  }
  return found;
}

/** A series' first night is no change of method, whichever it has. */
function methodMarks(series: StoredSeries, points: TestedPoint[]): HistoryMark[] {
  return methodChangesOf(series).flatMap(({ kind, from, to, after }) => {
    const runId = points.find(({ id }) => id === series.pointIds[after])?.runId;
    return runId && after > 0 ? [{ runId, kind, from, to }] : [];
  });
}

/** The points that a series' steps name. */
function pointsOfSteps(series: StoredSeries): (number | null)[] {
  return levelChangesOf(series)
    .map((step) => locateChange(step, series.pointIds))
    .flatMap((it) => [it.before, it.after]);
}

/** The part of a series that lies on these points of the range. */
function describeSeries(
  range: NightRange,
  points: TestedPoint[],
  series: StoredSeries,
  pointOf: (id: number) => HistoryPoint,
): Series {
  const { pointIds, values } = series;
  const byPoint = new Map(pointIds.map((id, index) => [id, values[index]]));
  const shown = new Set(points.map(({ id }) => id));
  return {
    values: byNight(range, points, ({ id }) => byPoint.get(id) ?? null),
    steps: levelChangesOf(series)
      .map((step) => locateChange(step, pointIds))
      .filter(({ after }) => shown.has(after))
      .map(({ before, after, ...step }) => ({
        ...step,
        before: before === null ? null : pointOf(before),
        after: pointOf(after),
      })),
  };
}
