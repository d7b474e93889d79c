import { groupBy } from '../../core/group-by.ts';
import type { Support, SupportCell } from '../../core/protocol/history.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import type { Database } from '../store/database.ts';
import { describePoint } from './data-points.ts';
import { latestPoints, type NightRange } from './night-range.ts';

const MOST_CHANGES = 200;

type Entry = SupportCell & { trackId: number; name: string };

/** By op, or by type within one op. */
export async function describeSupport(
  db: Database,
  range: NightRange,
  op?: string,
): Promise<Support> {
  const trackId = { in: range.tracks.map(({ id }) => id) };
  const [latest, entries, changes] = await Promise.all([
    latestPoints(db, range, true),
    op === undefined ? byOp(db, trackId) : byTypes(db, trackId, op),
    changesOf(db, range, op),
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
  return { tracks, rows: rows.sort((a, b) => (a.name < b.name ? -1 : 1)), changes };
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
  range: NightRange,
  op?: string,
): Promise<Support['changes']> {
  const rows = await db.supportChange.findMany({
    where: { op, point: range.where },
    include: { point: { include: { track: { select: { target: true, lineage: true } } } } },
    orderBy: [{ pointId: 'desc' }, { op: 'asc' }, { types: 'asc' }],
    take: MOST_CHANGES,
  });
  return rows.map(({ point, ...change }) => ({
    ...change,
    ...point.track,
    point: describePoint(point),
  }));
}
