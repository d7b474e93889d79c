import type { NightlyDiff } from '../../core/history/nightly-diff.ts';
import type { Transaction } from '../store/database.ts';

// A nightly diff says how a job's results differ from the earlier nights of its track. It waits in
// the table PointNews until the regressions step takes it.

export async function repositoriesWithNightlyDiffs(db: Transaction): Promise<string[]> {
  const points = await db.point.findMany({
    where: { news: { isNot: null } },
    select: { repositoryName: true },
  });
  return [...new Set(points.map(({ repositoryName }) => repositoryName))];
}

export async function hasNightlyDiffs(db: Transaction, repositoryName: string): Promise<boolean> {
  return (await db.point.count({ where: { repositoryName, news: { isNot: null } } })) > 0;
}

/**
 * Takes a repository's oldest diff, which is gone for good once the transaction commits. Every
 * recorded job leaves one, even if nothing changed.
 */
export async function takeNightlyDiff(
  tx: Transaction,
  repositoryName: string,
): Promise<NightlyDiff | null> {
  const [taken] = await tx.$queryRaw<{ content: NightlyDiff }[]>`
    DELETE FROM "PointNews" WHERE "pointId" = (
      SELECT "pointId" FROM "PointNews" JOIN "Point" ON id = "pointId"
      WHERE "repositoryName" = ${repositoryName} ORDER BY id LIMIT 1)
    RETURNING content`;
  return taken?.content ?? null;
}
