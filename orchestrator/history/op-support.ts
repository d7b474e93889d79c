import { groupBy } from '../../core/group-by.ts';
import type { Support, SupportCell, SupportQuery } from '../../core/protocol/history.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import type { Database } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { describePoint } from './data-points.ts';
import { latestPoints, type NightRange } from './night-range.ts';

type Entry = SupportCell & { trackId: number; name: string };

/** By op, or by type within one op. */
export async function describeSupport(
  db: Database,
  range: NightRange,
  { op, changes: most }: SupportQuery,
): Promise<Support> {
  const trackId = { in: range.tracks.map(({ id }) => id) };
  const changed = { op, point: range.where };
  const [latest, entries, changes, changeCount] = await Promise.all([
    latestPoints(db, range, true),
    op === undefined ? byOp(db, trackId) : byTypes(db, trackId, op),
    changesOf(db, changed, most),
    db.supportChange.count({ where: changed }),
  ]);
  const tracks = range.tracks.flatMap((track) => {
    const last = latest.find(
      (point) => point.trackId === track.id && point.suite === DEFAULT_SUITE,
    );
    return last ? [{ ...track, latest: describePoint(last) }] : [];
  });
  const rows = [...groupBy(entries, ({ name }) => name)].map(([name, own]) => ({
    name,
    cells: tracks.map(({ id }) => own.find((entry) => entry.trackId === id) ?? null),
  }));
  return { tracks, rows: rows.sort((a, b) => (a.name < b.name ? -1 : 1)), changes, changeCount };
}

async function byOp(db: Database, trackId: { in: number[] }): Promise<Entry[]> {
  const rows = await db.opSupport.findMany({ where: { trackId }, omit: { types: true } });
  return rows.map(({ op, ...row }) => ({ name: op, ...row }));
}

async function byTypes(db: Database, trackId: { in: number[] }, op: string): Promise<Entry[]> {
  const rows = await db.opSupport.findMany({ where: { trackId, op } });
  return rows.flatMap((row) =>
    Object.entries(row.types as Record<string, SupportCell>).map(([name, cell]) => ({
      trackId: row.trackId,
      name,
      ...cell,
    })),
  );
}

async function changesOf(
  db: Database,
  where: Prisma.SupportChangeWhereInput,
  take: number,
): Promise<Support['changes']> {
  const rows = await db.supportChange.findMany({
    where,
    include: { point: { include: { track: { select: { target: true, lineage: true } } } } },
    orderBy: [{ pointId: 'desc' }, { op: 'asc' }, { types: 'asc' }],
    take,
  });
  return rows.map(({ point, ...change }) => ({
    ...change,
    ...point.track,
    point: describePoint(point),
  }));
}
