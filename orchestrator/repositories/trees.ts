import type { Readable } from 'node:stream';
import { affectedOps, isShaderSource, touchesOnlyTests } from '../../core/cases/affected.ts';
import { toolsAmong } from '../../core/planning/recipe.ts';
import type { Reach } from '../../core/planning/spec.ts';
import { type SideName, sideSchema } from '../../core/protocol/job.ts';
import type { Lab } from '../lab.ts';
import type { Mirror } from '../mirrors/mirror.ts';
import { notFound } from '../refusal.ts';
import { leanJobOf } from '../store/specs.ts';

const RECENT_RUNS = 32;

/** ggml's shaders come to about 1 MB. Past this they go unread, and any op may be affected. */
const MAX_SHADER_BYTES = 32 * 2 ** 20;

export type Sides = Record<SideName, { tree: string }>;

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

/** Those of the model suite's tools that both sides' sources have, and those that only base's has. */
export async function toolsOf(
  mirror: Mirror,
  { base, head }: Sides,
): Promise<Pick<Reach, 'tools' | 'removedTools'>> {
  const trees = await Promise.all([base, head].map(({ tree }) => mirror.files(tree)));
  const paths = trees.map((files) => files.map(({ path }) => path));
  const tools = toolsAmong(paths);
  return { tools, removedTools: toolsAmong(paths.slice(0, 1)).filter((it) => !tools.includes(it)) };
}

export async function reachOf(mirror: Mirror, { base, head }: Sides): Promise<Reach> {
  const changed = await mirror.changedFiles(base.tree, head.tree);
  const affected = await affectedBy(mirror, head.tree, changed);
  return { affected, testsOnly: touchesOnlyTests(changed) };
}

/** The ops that these changed files of a tree can affect. */
export async function affectedBy(
  mirror: Mirror,
  tree: string,
  changed: string[],
): Promise<Reach['affected']> {
  if (!changed.some(isShaderSource)) return null;
  const shaders = (await mirror.files(tree)).filter(({ path }) => isShaderSource(path));
  const bytes = shaders.reduce((sum, file) => sum + file.bytes, 0);
  return bytes > MAX_SHADER_BYTES ? null : affectedOps(changed, await mirror.read(shaders));
}
