import { mkdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { remove } from '../../cache/lru-folders.ts';
import type { Workspace } from '../../toolchains/workspace.ts';
import { type GitContext, git } from './git.ts';

/** Text for a compiler. Any other file may be a script, a template or a list. */
export const SOURCE_FILE = /\.(c|cc|cpp|h|hpp|comp|glsl)$/;

/** Whether an edit of this file needs configuring only if configuring is seen to read it. */
export function isSourceOrDocument(path: string): boolean {
  return SOURCE_FILE.test(path) || path.endsWith('.md');
}

/** How a tree differs from what a source folder holds. */
export interface SourceChanges {
  /** Whether no file comes or goes, and nothing changes but the text of sources and documents. */
  onlySourceText: boolean;
  /** Ninja sees only the age of what a link leads to. */
  hasLink: boolean;
  /** The names of the files that differ, and of all that include them, under any condition. */
  affectedNames: Set<string>;
  /** The files with an `#include` that a new file may now answer. */
  includersOfNewFiles: string[];
}

const RAW_ENTRY = /:(\d+) (\d+) \w+ \w+ \w+\0([^\0]+)\0/g;
/** A line of `git grep` with an `#include` or a `__has_include`: its file, and the name in it. */
const INCLUDE = /^([^\0\n]+)\0.{0,200}?include[ \t(]*["<](?:[^">\n]*\/)?([^">/\n]+)/gm;
const ABSENT = '000000';
const LINK = '120000';

/** `checkout` has the source folder as its working tree, and an index that is fresh. */
async function changesTo(tree: string, checkout: GitContext): Promise<SourceChanges> {
  const [differences, untracked, includers] = await Promise.all([
    git(checkout, ['diff-index', '--raw', '-z', tree]),
    git(checkout, ['ls-files', '--others', '-z']),
    includersIn(checkout),
  ]);
  const changes = [...differences.matchAll(RAW_ENTRY)].map(([, mode, oldMode, path = '']) => ({
    mode,
    oldMode,
    path,
  }));
  const includersOf = (path: string): string[] => includers.get(posix.basename(path)) ?? [];
  const affected = new Set(changes.map(({ path }) => path));
  // The loop also visits what it adds.
  for (const path of affected) for (const includer of includersOf(path)) affected.add(includer);
  return {
    onlySourceText:
      untracked === '' &&
      changes.every((it) => it.mode === it.oldMode && isSourceOrDocument(it.path)),
    hasLink: changes.some(({ mode, oldMode }) => mode === LINK || oldMode === LINK),
    affectedNames: new Set([...affected].map((path) => posix.basename(path))),
    includersOfNewFiles: changes.flatMap((it) =>
      it.oldMode === ABSENT ? includersOf(it.path) : [],
    ),
  };
}

/** By a file's name, the files that may include it. */
async function includersIn(checkout: GitContext): Promise<Map<string, string[]>> {
  // git looks for a fixed string ten times as fast as for a pattern.
  const found = await git({ ...checkout, successCodes: [0, 1] }, ['grep', '-IzF', 'include']);
  const includers = new Map<string, string[]>();
  for (const [, path = '', name = ''] of found.matchAll(INCLUDE)) {
    if (!includers.get(name)?.push(path)) includers.set(name, [path]);
  }
  return includers;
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
