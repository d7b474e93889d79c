import { groupBy } from '../../core/group-by.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import type { Lab } from '../lab.ts';
import type { Prisma } from '../store/generated/client.ts';
import { removeLogs } from '../store/logs.ts';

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

/** The parts of a run that name trees and commits. */
const SOURCES = { base: true, head: true, report: { select: { sha: true } } } as const;

type RunObjects = Prisma.RunGetPayload<{ select: typeof SOURCES }>;

/** Lets the mirror drop the trees and commits that only these runs, which are to go, still need. */
async function releaseSources(
  { db, mirrors }: Lab,
  repositoryName: string,
  leaving: (RunObjects & { id: string })[],
): Promise<void> {
  const where = { repositoryName };
  const staying = await db.run.findMany({
    where: { ...where, id: { notIn: leaving.map(({ id }) => id) } },
    select: SOURCES,
  });
  // The next night starts from a baseline, and a bisection from any night in history.
  const baselines = await db.baseline.findMany({ where });
  const points = await db.point.groupBy({ by: ['commit', 'reference'], where });
  const needed = new Set([
    ...staying.flatMap(objectsOf),
    ...baselines.map(({ commit }) => commit),
    ...points.flatMap(({ commit, reference }) => [commit, reference]),
  ]);
  const mirror = await mirrors.open(repositoryName);
  await mirror.release([...new Set(leaving.flatMap(objectsOf))].filter((id) => !needed.has(id)));
}

function objectsOf({ base, head, report }: RunObjects): string[] {
  const sides = [base, head].map((side) => sideSchema.parse(side));
  return [...sides.flatMap(({ tree, commit }) => [tree, commit]), report?.sha].flatMap(
    (id) => id ?? [],
  );
}
