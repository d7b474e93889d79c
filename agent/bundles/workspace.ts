import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type GitContext, git } from './git.ts';
import { keyOf, remove } from './kept-folders.ts';

/** A source folder and its build folder, kept so that the next tree rebuilds only what differs. */
export interface Workspace {
  folder: string;
  source: string;
  build: string;
  bin: string;
}

export function workspaceAt(folder: string): Workspace {
  const build = join(folder, 'build');
  return { folder, source: join(folder, 'source'), build, bin: join(build, 'bin') };
}

/**
 * Makes the source folder hold exactly the tree, whatever state it was left in. Files that are
 * right already keep their modification times.
 */
export async function checkOut(
  workspace: Workspace,
  repository: GitContext,
  tree: string,
): Promise<void> {
  const index = join(workspace.folder, 'index');
  await mkdir(workspace.source, { recursive: true });
  await remove(`${index}.lock`);
  const env = { ...repository.env, GIT_WORK_TREE: workspace.source, GIT_INDEX_FILE: index };
  const context = { ...repository, env };
  await git(context, ['read-tree', '--reset', '-u', tree]);
  await git(context, ['-C', workspace.source, 'clean', '-ffdxq']);
}

const CMAKE_FILE = /[\t/]CMakeLists\.txt$|\.cmake(\.in)?$/;

/** The caches, with the stamps that tell an external project that it has one. */
const CONFIGURED_STATE = /(^|[\\/])CMakeCache\.txt$|-stamp[\\/].*-configure$/;

/** Stands for the contents of all of a tree's CMake files. */
export async function cmakeFilesKey(repository: GitContext, tree: string): Promise<string> {
  const entries = await git(repository, ['ls-tree', '-r', '-z', tree]);
  return keyOf(entries.split('\0').filter((entry) => CMAKE_FILE.test(entry)));
}

/**
 * Runs `configure`, without CMake's caches unless the same CMake files filled them: a cache would
 * keep one side's default of an option for the other. Object files stay either way.
 */
export async function configureFor(
  workspace: Workspace,
  cmakeFiles: string,
  configure: () => Promise<boolean>,
): Promise<boolean> {
  const marker = join(workspace.folder, 'configured-for');
  const previous = await readFile(marker, 'utf8').catch(() => null);
  await remove(marker);
  if (previous !== cmakeFiles) await forgetConfiguration(workspace.build);
  const configured = await configure();
  if (configured) await writeFile(marker, cmakeFiles);
  return configured;
}

async function forgetConfiguration(build: string): Promise<void> {
  await mkdir(build, { recursive: true });
  const paths = await readdir(build, { recursive: true });
  const state = paths.filter((path) => CONFIGURED_STATE.test(path));
  await Promise.all(state.map((path) => remove(join(build, path))));
}
