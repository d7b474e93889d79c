import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { changesTo, type SourceChanges } from '../bundles/build/checkout.ts';
import { type GitContext, git } from '../bundles/build/git.ts';
import { remove, touch } from '../cache/lru-folders.ts';
import type { Transport } from '../transports/transport.ts';

/** A source folder and its build folder, kept so that the next tree rebuilds only what differs. */
export interface Workspace {
  folder: string;
  source: string;
  build: string;
  bin: string;
}

/** A workspace, and the way to run tools in it. */
export interface BuildEnvironment {
  workspace: Workspace;
  /** The paths that those tools see it at. */
  seenAs: Workspace;
  transport: Transport;
}

export function workspaceAt(folder: string): Workspace {
  const build = join(folder, 'build');
  return { folder, source: join(folder, 'source'), build, bin: join(build, 'bin') };
}

/** CMake's paths have forward slashes on Windows too, and it takes a backslash for an escape. */
export function asCmakeWrites(path: string): string {
  return path.replaceAll(sep, '/');
}

/**
 * Makes the source folder hold exactly the tree, whatever state it was left in. Files that are
 * right already keep their modification times. `beforeWriting` is told what is about to change.
 */
export async function checkOut(
  workspace: Workspace,
  repository: GitContext,
  tree: string,
  beforeWriting: (changes: SourceChanges) => Promise<void>,
): Promise<void> {
  const index = join(workspace.folder, 'index');
  await mkdir(workspace.source, { recursive: true });
  await remove(`${index}.lock`);
  const env = { ...repository.env, GIT_WORK_TREE: workspace.source, GIT_INDEX_FILE: index };
  const context = { ...repository, env, cwd: workspace.source };
  // In a copy of a workspace every file has a new inode, and git would write them all again.
  await git(context, ['update-index', '-q', '--refresh']);
  await beforeWriting(await changesTo(tree, context));
  await git(context, ['read-tree', '--reset', '-u', tree]);
  await git(context, ['clean', '-ffdxq']);
}

/**
 * Older ggml's generator succeeds without a shader that failed, and only linking fails. Ninja would
 * then take that step for done, and a later build would show the linker's error but not its cause.
 */
export async function compileAgainNextTime(
  { source }: Workspace,
  shaders: Set<string>,
): Promise<void> {
  const files = [...shaders].map((shader) => resolve(source, shader));
  await Promise.allSettled(files.filter((file) => file.startsWith(source + sep)).map(touch));
}

/** The tree that was last built here to the end, as `recordBuilt` was told. */
export function builtTree({ folder }: Workspace): Promise<string> {
  return readFile(join(folder, 'built'), 'utf8').catch(() => '');
}

export function recordBuilt({ folder }: Workspace, tree: string): Promise<void> {
  return writeFile(join(folder, 'built'), tree);
}
