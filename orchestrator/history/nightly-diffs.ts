import type { News } from '../../core/history/news.ts';
import type { Transaction } from '../store/database.ts';

/** The repositories that have news waiting. */
export async function repositoriesWithNews(db: Transaction): Promise<string[]> {
  const points = await db.point.findMany({
    where: { news: { isNot: null } },
    select: { repositoryName: true },
  });
  return [...new Set(points.map(({ repositoryName }) => repositoryName))];
}

/**
 * Takes a repository's oldest news, which is gone for good once the transaction commits. Every
 * recorded job leaves some, even if nothing changed.
 */
export async function takeNews(tx: Transaction, repositoryName: string): Promise<News | null> {
  const [taken] = await tx.$queryRaw<{ content: News }[]>`
    DELETE FROM "PointNews" WHERE "pointId" = (
      SELECT "pointId" FROM "PointNews" JOIN "Point" ON id = "pointId"
      WHERE "repositoryName" = ${repositoryName} ORDER BY id LIMIT 1)
    RETURNING content`;
  return taken?.content ?? null;
}
