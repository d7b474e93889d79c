import { caseMatcher } from '../../core/cases/search.ts';
import type { CaseNames } from '../../core/protocol/history.ts';
import { selectRows } from '../store/bulk.ts';
import type { Database } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';

const MOST_NAMES = 200;

/** Looks among the cases that nights have checked, and those that they have timed. */
export async function searchCases(
  db: Database,
  repositoryName: string,
  typed: string,
): Promise<CaseNames> {
  const query = Prisma.sql`
    SELECT name FROM "KnownCase" WHERE "repositoryName" = ${repositoryName}
    UNION SELECT name FROM "Series" JOIN "Track" ON id = "trackId"
    WHERE "repositoryName" = ${repositoryName} AND name <> ''`;
  const rows = await selectRows<{ name: string }>(db, query);
  const names = rows.map(({ name }) => name).filter(caseMatcher(typed));
  return { names: names.sort().slice(0, MOST_NAMES), total: names.length };
}
