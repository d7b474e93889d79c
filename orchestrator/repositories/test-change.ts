import {
  isCmakeFile,
  isDocument,
  isPublicHeader,
  isSourceOf,
  isTestFile,
  readTestDiff,
  type TestChange,
} from '../../core/cases/test-change.ts';
import type { Mirror } from '../mirrors/mirror.ts';
import { affectedBy, type Sides } from './trees.ts';

/** Past this the diff goes unread, and any test may have changed. */
const MAX_DIFFED_FILES = 64;

/** What a change does to the test program `target`. Undefined if it leaves that alone. */
export async function testChangeOf(
  mirror: Mirror,
  { base, head }: Sides,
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
