import { sideSchema } from '../../core/protocol/job.ts';
import type { Lab } from '../lab.ts';
import type { Prisma } from '../store/generated/client.ts';

/** The parts of a run that name trees and commits. */
export const SOURCES = { base: true, head: true, report: { select: { sha: true } } } as const;

type Sources = Prisma.RunGetPayload<{ select: typeof SOURCES }>;

/** Lets the mirror drop the trees and commits that only these runs, which are to go, still need. */
export async function releaseSources(
  { db, mirrors }: Lab,
  repositoryName: string,
  leaving: (Sources & { id: string })[],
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

function objectsOf({ base, head, report }: Sources): string[] {
  const sides = [base, head].map((side) => sideSchema.parse(side));
  return [...sides.flatMap(({ tree, commit }) => [tree, commit]), report?.sha].flatMap(
    (id) => id ?? [],
  );
}
