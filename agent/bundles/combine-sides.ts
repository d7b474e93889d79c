import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, cp, lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { TEST_FOLDERS } from '../../core/cases/test-change.ts';
import type { SideName } from '../../core/protocol/job.ts';
import { sha256Of } from '../../filesystem/checksum.ts';
import { keepRecent, remove } from '../cache/lru-folders.ts';
import type { BuildResult } from './build/build-bundle.ts';
import { withBuildLock } from './build/build-lock.ts';
import {
  type BuildPlan,
  type BuildRequest,
  type BuildSite,
  repositoryWithTrees,
  reuseOrBuild,
} from './build/builder.ts';
import { type GitContext, git } from './build/git.ts';
import type { Bundle } from './bundle.ts';

export interface CombineRequest extends Pick<BuildRequest, 'hold' | 'isolations' | 'log'> {
  site: BuildSite;
  bundles: Record<SideName, Bundle>;
  /** The file name of the test program. */
  program: string;
  /** Both sides have the same public headers, so either's program can load the other's libraries. */
  sameHeaders: boolean;
  /** A build with the tools and recipe that the sides had, or null if this agent can't make one. */
  plan: () => Promise<BuildPlan | null>;
}

/** Two for the latest job. Those that running tasks hold stay as well. */
const KEPT_FOLDERS = 2;

const GGML_LIBRARY = /^(?:lib)?(ggml[\w-]*)[.\d]*\.(?:so|dylib|dll)/;

/**
 * Puts one side's tests on the other side's backend, by copying files where that is sound and else
 * by a build. Gives the folder of the result, or null if both sides have the same tests.
 */
export async function combineSides(
  request: CombineRequest,
  tests: SideName,
): Promise<{ bin: string } | { problem: string } | null> {
  const { bundles, program, sameHeaders, log } = request;
  const backend = backendSideOf(tests);
  const both = Object.values(bundles);
  log(`vklab: combining ${tests}'s tests with ${backend}'s backend`);
  if (sameHeaders && (await canSwapPrograms(both, program))) {
    if (await haveSameProgram(both, program)) return null;
    const bin = await newFolder(request);
    await swapProgram({ tests: bundles[tests], backend: bundles[backend] }, program, bin);
    return { bin };
  }
  const plan = await request.plan();
  if (!plan) return { problem: 'that needs a build, which this agent cannot make' };
  const built = await buildCombined(plan, tests);
  if (!built) return { problem: 'the change to the tests lies outside their folder' };
  return built.bundle ? { bin: built.bundle.bin } : { problem: 'the two do not compile together' };
}

export function backendSideOf(tests: SideName): SideName {
  return tests === 'base' ? 'head' : 'base';
}

/** Untrusted code stays in its task's isolated folder, and is removed with it. */
async function newFolder({ site, hold, isolations }: CombineRequest): Promise<string> {
  if (isolations?.head) return join(isolations.head.bundles, randomUUID());
  const folder = join(site.folder, 'combined', randomUUID());
  hold?.(folder);
  await keepRecent(folder, KEPT_FOLDERS);
  return folder;
}

/** Whether both keep ggml in the same shared libraries, so that a program holds nothing but the tests. */
async function canSwapPrograms(bundles: Bundle[], program: string): Promise<boolean> {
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

async function haveSameProgram(bundles: Bundle[], program: string): Promise<boolean> {
  const sums = await Promise.all(bundles.map(({ bin }) => sha256Of(join(bin, program))));
  return new Set(sums).size === 1;
}

/** Fills `folder` with the libraries of one bundle and the program of another. */
async function swapProgram(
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
 * Builds a tree with one side's test folders and the rest of the other side. It holds head's code,
 * so it gets head's trust. Null means that the test folders are the same on both sides.
 */
async function buildCombined(plan: BuildPlan, tests: SideName): Promise<BuildResult | null> {
  const { trees, site, signal } = plan;
  const backend = trees[backendSideOf(tests)];
  const tree = await withBuildLock({ folder: site.folder, signal }, async () =>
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
