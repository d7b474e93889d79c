import { groupBy } from '../../core/groups.ts';
import type { Lab } from '../lab.ts';
import type { Prisma } from '../store/generated/client.ts';
import { removeLogs } from '../store/logs.ts';
import { releaseSources, SOURCES } from './sources.ts';

/**
 * Removes the oldest of these runs with all that only they hold, and gives their number. The rows
 * go last, so that a pass which is cut short leaves nothing that the next can't find.
 */
export async function removeRuns(
  lab: Lab,
  where: Prisma.RunWhereInput,
  limit: number,
): Promise<number> {
  const { db } = lab;
  const runs = await db.run.findMany({
    where,
    select: { id: true, repositoryName: true, ...SOURCES },
    orderBy: { id: 'asc' },
    take: limit,
  });
  if (runs.length === 0) return 0;
  const runId = { in: runs.map(({ id }) => id) };
  const attempts = await db.attempt.findMany({
    where: { task: { job: { runId } } },
    select: { id: true },
  });
  await removeLogs(db, lab.files, attempts);
  for (const [name, own] of groupBy(runs, (run) => run.repositoryName)) {
    await releaseSources(lab, name, own);
  }
  const reports = await db.report.findMany({ where: { runId } });
  const posts = reports.map(({ id, subjectId }) => ({ subjectId, key: { startsWith: `${id}/` } }));
  await db.$transaction([
    db.post.deleteMany({ where: { OR: posts } }),
    db.report.deleteMany({ where: { runId } }),
    db.run.deleteMany({ where: { id: runId } }),
    db.caseList.deleteMany({ where: { uses: { none: {} } } }),
  ]);
  return runs.length;
}
