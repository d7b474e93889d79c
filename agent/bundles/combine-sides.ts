import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, cp, lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { TEST_FOLDERS } from '../../core/cases/test-change.ts';
import type { SideName } from '../../core/protocol/job.ts';
import { sha256Of } from '../../filesystem/checksum.ts';
import { remove } from '../cache/lru-folders.ts';
import { withBuildLock } from './build/build-lock.ts';
import type { BuildResult } from './build/build-tree.ts';
import { type BuildPlan, repositoryWithTrees, reuseOrBuild } from './build/builder.ts';
import { type GitContext, git } from './build/git.ts';
import type { Bundle } from './bundle.ts';

const GGML_LIBRARY = /^(?:lib)?(ggml[\w-]*)[.\d]*\.(?:so|dylib|dll)/;

/** Both keep ggml in the same shared libraries, so that a program holds nothing but the tests. */
export async function canSwapPrograms(bundles: Bundle[], program: string): Promise<boolean> {
  const kinds = await Promise.all(
    bundles.map(async ({ bin }) => {
      // An untrusted build may have made a link, which must not be followed.
      if (!(await lstat(join(bin, program))).isFile()) return '';
      const names = (await readdir(bin)).flatMap((name) => GGML_LIBRARY.exec(name)?.[1] ?? []);
      return [...new Set(names)].sort().join();
    }),
  );
  return kinds.every((kind) => kind !== '' && kind === kinds[0]);
}

export async function haveSameProgram(bundles: Bundle[], program: string): Promise<boolean> {
  const sums = await Promise.all(bundles.map(({ bin }) => sha256Of(join(bin, program))));
  return new Set(sums).size === 1;
}

/** Fills `folder` with the libraries of one bundle and the program of another. */
export async function swapProgram(
  { tests, backend }: Record<'tests' | 'backend', Bundle>,
  program: string,
  folder: string,
): Promise<void> {
  const mode = constants.COPYFILE_FICLONE;
  const filter = async (path: string): Promise<boolean> => {
    const entry = await lstat(path);
    return entry.isFile() || entry.isDirectory() || entry.isSymbolicLink();
  };
  await cp(backend.bin, folder, { recursive: true, verbatimSymlinks: true, mode, filter });
  await remove(join(folder, program));
  await copyFile(join(tests.bin, program), join(folder, program), mode);
}

/**
 * Builds one side's tests with all else of the other. It is built as head is, since it holds head's
 * code. Null means that the tests' folders hold no difference between the sides.
 */
export async function buildCombined(plan: BuildPlan, tests: SideName): Promise<BuildResult | null> {
  const { trees, site, signal } = plan;
  const backend = trees[tests === 'base' ? 'head' : 'base'];
  const tree = await withBuildLock({ folder: site.folder, onWait: () => {}, signal }, async () =>
    combinedTree(await repositoryWithTrees(plan), trees[tests], backend),
  );
  if (tree === backend) return null;
  return reuseOrBuild({ ...plan, trees: { base: trees.base, head: tree } }, 'head');
}

async function combinedTree(from: GitContext, tests: string, backend: string): Promise<string> {
  const index = join(from.gitFolder, `tmp_index_${randomUUID()}`);
  const context = { ...from, env: { ...from.env, GIT_INDEX_FILE: index } };
  const list = (tree: string): Promise<string> =>
    git(context, ['ls-tree', '-r', '-z', tree, '--', ...TEST_FOLDERS]);
  try {
    // An entry with the mode 0 removes its path.
    const removals = (await list(backend)).replace(/(?<=^|\0)\d+ /g, '0 ');
    const input = removals + (await list(tests));
    await git(context, ['read-tree', backend]);
    await git(context, ['update-index', '-z', '--index-info'], { input });
    return await git(context, ['write-tree']);
  } finally {
    await remove(index);
  }
}
