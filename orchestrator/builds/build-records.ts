import type { Archive, BuildList } from '../../core/protocol/build.ts';
import type { PageQuery } from '../../core/protocol/http.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import type { Database, Transaction } from '../store/database.ts';
import type { Build, Prisma } from '../store/generated/client.ts';
import { pageAfter, pageOf } from '../store/paging.ts';

export const WITH_BUILDER = { agent: { select: { name: true } } } as const;
export type BuildRow = Prisma.BuildGetPayload<{ include: typeof WITH_BUILDER }>;

export function archiveOf({ sha256, bytes }: Pick<Build, 'sha256' | 'bytes'>): Archive | null {
  return sha256 === null || bytes === null ? null : { sha256, bytes };
}

/** Dropped builds are not used, and are built again when needed. Retention removes the archives. */
export async function dropBuilds(
  db: Transaction,
  where: Prisma.BuildWhereInput,
  reason: string,
): Promise<number> {
  const { count } = await db.build.updateMany({
    where: { AND: [where, { state: { not: 'dropped' } }] },
    data: { state: 'dropped', reason },
  });
  return count;
}

/** Frees for another builder what an attempt had not delivered when it ended, however it ended. */
export function dropAbandoned(db: Database): Promise<number> {
  const abandoned = { state: 'building', attempt: { isNot: { ending: null } } } as const;
  return dropBuilds(db, abandoned, 'Its lease ended before it was built.');
}

export async function listBuilds(
  db: Database,
  reach: AllowedRepositories,
  query: PageQuery,
): Promise<BuildList> {
  const { where, ...page } = pageAfter(query);
  const rows = await db.build.findMany({
    where: { ...where, repositoryName: within(reach) },
    include: WITH_BUILDER,
    ...page,
  });
  const { items, next } = pageOf(rows, query);
  const builds = items.map((row) => ({
    ...row,
    repository: row.repositoryName,
    builder: row.agent.name,
    archive: archiveOf(row),
    startedAt: row.startedAt.toISOString(),
  }));
  return { builds, next };
}
