import type { TrackNight } from '../../core/history/nightly-diff.ts';
import { environmentSchema } from '../../core/protocol/build-and-environment.ts';
import type { HistoryPoint } from '../../core/protocol/history.ts';
import type { Transaction } from '../store/database.ts';
import type { Point as PointRow } from '../store/generated/client.ts';

// A point is one job of one night, as history keeps it for the job's track.

export function describePoint(point: PointRow): HistoryPoint {
  const { runId, jobId, commit, at } = point;
  return { runId, jobId, commit, at: at.toISOString(), class: point.class };
}

/** Looks up points that are known to exist. */
export function lookupOf<Row extends { id: number }>(points: Row[]): (id: number) => Row {
  const byId = new Map(points.map((point) => [point.id, point]));
  return (id) => {
    const point = byId.get(id);
    if (!point) throw new RangeError(`No point has the id ${id}.`);
    return point;
  };
}

export async function loadPoints(
  db: Transaction,
  ids: (number | null | undefined)[],
): Promise<(id: number) => HistoryPoint> {
  const wanted = [...new Set(ids.filter((id) => typeof id === 'number'))];
  const rowOf = lookupOf(await db.point.findMany({ where: { id: { in: wanted } } }));
  return (id) => describePoint(rowOf(id));
}

export async function trackNightOf(db: Transaction, point: PointRow): Promise<TrackNight> {
  const where = { hash: point.environmentHash };
  const { content } = await db.knownEnvironment.findUniqueOrThrow({ where });
  return {
    ...describePoint(point),
    tree: point.tree,
    environment: environmentSchema.parse(content),
  };
}
