import { type NoticeSettings, noticeSettingsSchema } from '../../../core/config/notices-section.ts';
import { groupBy } from '../../../core/groups.ts';
import type { Lab } from '../../lab.ts';
import type { Database } from '../../store/database.ts';

export interface DueIssue {
  regressionId: string;
  repositoryName: string;
  installationId: bigint;
  labels: string[];
}

/**
 * The regressions whose issue is out of date or missing, oldest first. One gets its issue only when
 * the search for its cause has ended, since it may yet prove to be part of another.
 */
export async function dueIssues({ db, github }: Lab): Promise<DueIssue[]> {
  const now = new Date(github.now());
  const rows = await db.$queryRaw<(Omit<DueIssue, 'labels'> & { isNew: boolean })[]>`
    SELECT record.id AS "regressionId", "repositoryName", "installationId", issue IS NULL AS "isNew"
    FROM "Regression" record
    JOIN "GithubRepository" ON name = "repositoryName"
    LEFT JOIN "Issue" issue ON "regressionId" = record.id
    WHERE name = ANY(${await github.servedNames()}) AND CASE WHEN issue IS NULL
      THEN state <> 'fixed' AND "mergedIntoId" IS NULL AND blame->>'doubt' IS DISTINCT FROM 'searching'
      ELSE "toldUpTo" IS DISTINCT FROM "updatedAt" AND ("retryAt" IS NULL OR "retryAt" <= ${now}) END
    ORDER BY record.id`;
  const due: DueIssue[] = [];
  for (const [name, own] of groupBy(rows, (row) => row.repositoryName)) {
    const { issues, labels } = await settingsOf(db, name);
    // An issue that was opened is seen through, even if no more are wanted.
    due.push(...own.filter(({ isNew }) => issues || !isNew).map((row) => ({ ...row, labels })));
  }
  return due;
}

/** From the config of the repository's latest night. */
async function settingsOf(db: Database, repositoryName: string): Promise<NoticeSettings> {
  const night = await db.night.findFirst({
    where: { repositoryName, runId: { not: null } },
    orderBy: { runId: 'desc' },
    select: { run: { select: { config: true } } },
  });
  const config = night?.run?.config as { notices?: unknown } | undefined;
  return noticeSettingsSchema.parse(config?.notices ?? {});
}
