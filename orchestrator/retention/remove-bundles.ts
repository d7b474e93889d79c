import { DAY_MS } from '../../core/retention.ts';
import { dropBuilds } from '../builds/build-records.ts';
import type { Lab } from '../lab.ts';
import { later } from '../store/database.ts';

/** A bundle that was just leased may not have been fetched yet, nor an upload recorded. */
const GRACE_SECONDS = 3600;

/** Drops the builds that went unused for too long or have no room, and gives their number. */
export async function dropOldBuilds(lab: Lab, now: Date): Promise<number> {
  const { db, settings } = lab;
  const { bundleDays, bundleBytes, runDays } = settings.retention;
  const unusedFor = (days: number): { lt: Date } => ({ lt: new Date(Number(now) - days * DAY_MS) });
  const settled = later(now, -GRACE_SECONDS);
  const expired =
    bundleDays === null
      ? 0
      : await dropBuilds(db, { usedAt: unusedFor(bundleDays) }, 'It went unused for too long.');
  const surplus = { id: { in: await buildsOverLimit(lab, bundleBytes) }, usedAt: { lt: settled } };
  const crowded = await dropBuilds(db, surplus, 'Later bundles needed its room.');
  if (runDays !== null) {
    await db.build.deleteMany({ where: { state: 'dropped', usedAt: unusedFor(runDays) } });
  }
  await reconcileStore(lab, settled);
  return expired + crowded;
}

/** The stored builds that don't fit in so many bytes, when the latest used go first. */
async function buildsOverLimit({ db }: Lab, limit: number): Promise<string[]> {
  const stored = await db.build.findMany({
    where: { state: 'stored' },
    orderBy: { usedAt: 'desc' },
    select: { id: true, bytes: true },
  });
  const surplus: string[] = [];
  let total = 0;
  for (const { id, bytes } of stored) {
    total += bytes ?? 0;
    if (total > limit) surplus.push(id);
  }
  return surplus;
}

/**
 * Removes the old archives that nothing names, and forgets those that have gone, as all have from a
 * restored lab. A task that found that out for itself would lose an attempt for each side.
 */
async function reconcileStore({ db, bundles }: Lab, before: Date): Promise<void> {
  const select = { sha256: true };
  const rows = [
    ...(await db.build.findMany({ where: { state: 'stored' }, select })),
    ...(await db.nativeBuild.findMany({ select })),
  ];
  const named = new Set(rows.flatMap(({ sha256 }) => sha256 ?? []));
  // Read second, since an archive is written before it is named.
  const present = await bundles.list();
  for (const [name, { writtenAt }] of present) {
    if (!named.has(name) && writtenAt < before) await bundles.remove(name);
  }
  const gone = { sha256: { in: [...named].filter((name) => !present.has(name)) } };
  await dropBuilds(db, gone, "The lab's store has lost the archive.");
  await db.nativeBuild.deleteMany({ where: gone });
}
