import {
  isCmakeFile,
  isDocument,
  isPublicHeader,
  isSourceOf,
  isTestFile,
  readTestDiff,
  type TestChange,
} from '../../core/cases/test-change.ts';
import {
  isHostCode,
  touchesOnlyShaders,
  touchesOnlyTests,
  wideningReasonOf,
} from '../../core/cases/widening.ts';
import { toolsAmong } from '../../core/planning/build-recipe.ts';
import { isGgmlHeader } from '../../core/planning/harness-jobs.ts';
import type { ChangeImpact } from '../../core/planning/job-spec.ts';
import type { SideName } from '../../core/protocol/job.ts';
import type { Mirror } from './mirror.ts';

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

/** Either side counts, so that a change can't switch a suite off by moving a header. */
export async function hasGgml(mirror: Mirror, { base, head }: SideTrees): Promise<boolean> {
  const trees = await Promise.all([base, head].map(({ tree }) => mirror.files(tree)));
  return trees.flat().some(({ path }) => isGgmlHeader(path));
}

/** Past this the diff goes unread, and anything may have changed. */
const MAX_DIFFED_FILES = 64;

async function diffOf(mirror: Mirror, sides: SideTrees, paths: string[]): Promise<string | null> {
  if (paths.length > MAX_DIFFED_FILES) return null;
  return await mirror.diff(sides.base.tree, sides.head.tree, paths);
}

export async function reachOf(
  mirror: Mirror,
  sides: SideTrees,
  target: string,
): Promise<ChangeImpact> {
  const paths = await mirror.changedFiles(sides.base.tree, sides.head.tree);
  const wideningReason = await wideningOf(mirror, sides, target, paths);
  return {
    wideningReason,
    shadersOnly: touchesOnlyShaders(paths),
    testsOnly: touchesOnlyTests(paths),
  };
}

async function wideningOf(
  mirror: Mirror,
  sides: SideTrees,
  target: string,
  paths: string[],
): Promise<string | null> {
  const tests = paths.filter((path) => isSourceOf(target, path));
  const [hostDiff, testDiff] = await Promise.all([
    diffOf(mirror, sides, paths.filter(isHostCode)),
    diffOf(mirror, sides, tests),
  ]);
  return wideningReasonOf({ paths, target, hostDiff, testDiff });
}

/** What a change does to the test program `target`. Undefined if it leaves that alone. */
export async function testChangeOf(
  mirror: Mirror,
  sides: SideTrees,
  target: string,
): Promise<TestChange | undefined> {
  const changed = await mirror.changedFiles(sides.base.tree, sides.head.tree);
  const others = changed.filter((path) => !isTestFile(path) && !isDocument(path));
  const sources = changed.filter((path) => isSourceOf(target, path));
  // A CMake file anywhere can give the program other flags, or other sources.
  const cmakeDiff = await diffOf(mirror, sides, others.filter(isCmakeFile));
  const isRebuilt = cmakeDiff === null || /^[+-].*\btests?\b/im.test(cmakeDiff);
  if (sources.length === 0 && !isRebuilt) return undefined;

  const { onlyAddsCases, toleranceEdits } = readTestDiff(
    (await diffOf(mirror, sides, sources)) ?? '',
  );
  return {
    withBackend: others.length > 0,
    showsInTraces: (await wideningOf(mirror, sides, target, others)) === null,
    sameHeaders: !changed.some(isPublicHeader),
    onlyAddsCases: onlyAddsCases && !isRebuilt,
    toleranceEdits,
  };
}
