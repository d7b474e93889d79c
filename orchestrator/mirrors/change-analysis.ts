import { affectedOps, isShaderSource, touchesOnlyTests } from '../../core/cases/affected.ts';
import {
  isCmakeFile,
  isDocument,
  isPublicHeader,
  isSourceOf,
  isTestFile,
  readTestDiff,
  type TestChange,
} from '../../core/cases/test-change.ts';
import { toolsAmong } from '../../core/planning/build-recipe.ts';
import type { ChangeImpact } from '../../core/planning/job-spec.ts';
import type { SideName } from '../../core/protocol/job.ts';
import type { Mirror } from './mirror.ts';

/** ggml's shaders come to about 1 MB. Past this they go unread, and any op may be affected. */
const MAX_SHADER_BYTES = 32 * 2 ** 20;

type SideTrees = Record<SideName, { tree: string }>;

/** Those of the model suite's tools that both sides' sources have, and those that only base's has. */
export async function toolsOf(
  mirror: Mirror,
  { base, head }: SideTrees,
): Promise<Pick<ChangeImpact, 'tools' | 'removedTools'>> {
  const trees = await Promise.all([base, head].map(({ tree }) => mirror.files(tree)));
  const paths = trees.map((files) => files.map(({ path }) => path));
  const tools = toolsAmong(paths);
  return { tools, removedTools: toolsAmong(paths.slice(0, 1)).filter((it) => !tools.includes(it)) };
}

export async function reachOf(mirror: Mirror, { base, head }: SideTrees): Promise<ChangeImpact> {
  const changed = await mirror.changedFiles(base.tree, head.tree);
  const affected = await affectedBy(mirror, head.tree, changed);
  return { affected, testsOnly: touchesOnlyTests(changed) };
}

/** The ops that these changed files of a tree can affect. */
async function affectedBy(
  mirror: Mirror,
  tree: string,
  changed: string[],
): Promise<ChangeImpact['affected']> {
  if (!changed.some(isShaderSource)) return null;
  const shaders = (await mirror.files(tree)).filter(({ path }) => isShaderSource(path));
  const bytes = shaders.reduce((sum, file) => sum + file.bytes, 0);
  return bytes > MAX_SHADER_BYTES ? null : affectedOps(changed, await mirror.read(shaders));
}

/** Past this the diff goes unread, and any test may have changed. */
const MAX_DIFFED_FILES = 64;

/** What a change does to the test program `target`. Undefined if it leaves that alone. */
export async function testChangeOf(
  mirror: Mirror,
  { base, head }: SideTrees,
  target: string,
): Promise<TestChange | undefined> {
  const changed = await mirror.changedFiles(base.tree, head.tree);
  const diffOf = (paths: string[]): Promise<string | null> | null =>
    paths.length > MAX_DIFFED_FILES ? null : mirror.diff(base.tree, head.tree, paths);
  const others = changed.filter((path) => !isTestFile(path) && !isDocument(path));
  const sources = changed.filter((path) => isSourceOf(target, path));
  // A CMake file anywhere can give the program other flags, or other sources.
  const cmakeDiff = await diffOf(others.filter(isCmakeFile));
  const isRebuilt = cmakeDiff === null || /^[+-].*\btests?\b/im.test(cmakeDiff);
  if (sources.length === 0 && !isRebuilt) return undefined;

  const { onlyAddsCases, toleranceEdits } = readTestDiff((await diffOf(sources)) ?? '');
  return {
    withBackend: others.length > 0,
    affected: await affectedBy(mirror, head.tree, others),
    sameHeaders: !changed.some(isPublicHeader),
    onlyAddsCases: onlyAddsCases && !isRebuilt,
    toleranceEdits,
  };
}
