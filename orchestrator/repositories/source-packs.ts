import type { Readable } from 'node:stream';
import { sideSchema } from '../../core/protocol/job.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import { leanJobOf } from '../store/specs.ts';

const RECENT_RUNS = 32;

/** The trees of a repository's latest runs, which an upload can leave out. */
export async function knownTrees(lab: Lab, repository: string): Promise<string[]> {
  const runs = await lab.db.run.findMany({
    where: { repositoryName: repository },
    orderBy: { createdAt: 'desc' },
    take: RECENT_RUNS,
    select: { base: true, head: true },
  });
  if (runs.length === 0) return [];
  const trees = runs.flatMap(({ base, head }) => [head, base].map((s) => sideSchema.parse(s).tree));
  // The database may have outlived the data folder.
  const mirror = await lab.mirrors.open(repository);
  return mirror.treesAmong([...new Set(trees)]);
}

/** A git pack of a job's two trees, less all that the trees in `have` hold. */
export async function packOfJob(lab: Lab, id: string, have: string[]): Promise<Readable> {
  const job = await leanJobOf(lab.db, id);
  if (!job) throw notFound('job', id);
  const { base, head } = job.spec;
  const mirror = await lab.mirrors.open(job.repository);
  return mirror.pack([base.tree, head.tree], have);
}
