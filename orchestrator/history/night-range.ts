import { groupBy } from '../../core/group-by.ts';
import type { HistoryMark, HistoryNight } from '../../core/protocol/history.ts';
import { SUITE_NAMES } from '../../core/suites/registry.ts';
import { selectRows } from '../store/bulk.ts';
import type { Database } from '../store/database.ts';
import { type Point as PointRow, Prisma, type Track } from '../store/generated/client.ts';

/** A repository's latest nights, which are the columns of every reply. */
export interface NightRange {
  repositoryName: string;
  /** Oldest first. */
  nights: HistoryNight[];
  /** Chooses their points. */
  where: { repositoryName: string; at: { gte: Date } };
  tracks: Pick<Track, 'id' | 'target' | 'lineage'>[];
}

export async function latestNights(
  db: Database,
  repositoryName: string,
  length: number,
): Promise<NightRange> {
  const [latest, tracks] = await Promise.all([
    db.$queryRaw<Pick<PointRow, 'at' | 'runId' | 'commit'>[]>`
      SELECT DISTINCT ON (at, "runId") at, "runId", commit FROM "Point"
      WHERE "repositoryName" = ${repositoryName} ORDER BY at DESC, "runId" DESC LIMIT ${length}`,
    db.track.findMany({
      where: { repositoryName },
      select: { id: true, target: true, lineage: true },
      orderBy: [{ target: 'asc' }, { lineage: 'asc' }],
    }),
  ]);
  return {
    repositoryName,
    nights: latest.map((night) => ({ ...night, at: night.at.toISOString() })).reverse(),
    where: { repositoryName, at: { gte: latest.at(-1)?.at ?? new Date(0) } },
    tracks,
  };
}

/** The range's `where`, for a query of Point in SQL. */
export function within({ where }: NightRange): Prisma.Sql {
  return Prisma.sql`"repositoryName" = ${where.repositoryName} AND at >= ${where.at.gte}`;
}

/** An entry for each night, from one track's points of one suite. */
export function byNight<Row extends { runId: string }, Entry>(
  { nights }: NightRange,
  points: Row[],
  entryOf: (point: Row) => Entry | null,
): (Entry | null)[] {
  const byRun = new Map(points.map((point) => [point.runId, point]));
  return nights.map(({ runId }) => {
    const point = byRun.get(runId);
    return point ? entryOf(point) : null;
  });
}

export type TestedPoint = Pick<PointRow, 'id' | 'trackId' | 'runId' | 'notRun'>;

/** The range's points at which a suite computed something, by track. */
export async function testedPoints(
  db: Database,
  range: NightRange,
  suite: string,
): Promise<Map<number, TestedPoint[]>> {
  const query = Prisma.sql`
    SELECT id, "trackId", "runId", "notRun" FROM "Point"
    WHERE ${within(range)} AND suite = ${suite} AND tested`;
  const points = await selectRows<TestedPoint>(db, query);
  return groupBy(points, ({ trackId }) => trackId);
}

/** Each track's latest point of each suite, however old. With `tested`, the latest that was. */
export function latestPoints(
  db: Database,
  range: NightRange,
  tested: boolean,
): Promise<PointRow[]> {
  return db.$queryRaw<PointRow[]>`
    SELECT latest.* FROM "Track" track, unnest(${SUITE_NAMES}::text[]) wanted, LATERAL (
      SELECT * FROM "Point" WHERE "trackId" = track.id AND suite = wanted AND tested >= ${tested}
      ORDER BY id DESC LIMIT 1) latest
    WHERE track."repositoryName" = ${range.repositoryName}`;
}

/** The changes of driver and of reference, by track. */
export async function marksOf(
  db: Database,
  { where }: NightRange,
  suite: string,
): Promise<(trackId: number) => HistoryMark[]> {
  const changed = [{ formerClass: { not: null } }, { formerReference: { not: null } }];
  const points = await db.point.findMany({
    where: { ...where, suite, OR: changed },
    orderBy: { id: 'asc' },
  });
  return (trackId) => points.filter((point) => point.trackId === trackId).flatMap(marksAt);
}

function marksAt({
  runId,
  formerClass,
  formerReference,
  reference,
  ...point
}: PointRow): HistoryMark[] {
  const marks: HistoryMark[] = [];
  if (formerClass) marks.push({ runId, kind: 'driver', from: formerClass, to: point.class });
  if (formerReference && reference) {
    marks.push({ runId, kind: 'reference', from: formerReference, to: reference });
  }
  return marks;
}
