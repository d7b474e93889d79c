import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { remove } from '../../cache/lru-folders.ts';
import { type GitContext, git } from './git.ts';

const MAX_TREES = 32;
const BLOCK_BYTES = 4096;

/** Saves to the file a git pack of the wanted trees. It may leave out what `have` holds. */
export type FetchSource = (have: string[], packFile: string) => Promise<void>;

/** Makes sure that a bare repository, which this process alone uses, holds the trees. */
export async function obtainTrees(
  context: GitContext,
  trees: string[],
  fetchSource: FetchSource,
): Promise<void> {
  await removeLeftovers(context.gitFolder);
  await git(context, ['init', '--quiet', '--bare', '--template=']);
  const held = await heldTrees(context);
  const have = held.map(({ tree }) => tree);
  if (trees.some((tree) => !have.includes(tree))) {
    const packFile = join(context.gitFolder, 'tmp_incoming.pack');
    await fetchSource(have, packFile);
    await git(context, ['index-pack', '--stdin', '--fix-thin'], { inputFile: packFile });
    await remove(packFile);
    // A ref promises that all of its tree is here, and is offered to the lab as such.
    await git(context, ['rev-list', '--objects', '--quiet', ...trees]);
  }
  await holdTrees(context, new Set(trees), held);
  await git(context, ['-c', 'gc.autoDetach=false', 'gc', '--auto', '--quiet', '--prune=now']);
}

interface HeldTree {
  ref: string;
  tree: string;
}

/** Latest first. A tree has no date, so its ref's name says when it was last used. */
async function heldTrees(context: GitContext): Promise<HeldTree[]> {
  const refs = await git(context, ['for-each-ref', '--sort=-refname', '--format=%(refname)']);
  return refs.split('\n').flatMap((ref) => (ref ? [{ ref, tree: ref.slice(-40) }] : []));
}

async function holdTrees(context: GitContext, used: Set<string>, held: HeldTree[]): Promise<void> {
  const kept = held.filter(({ tree }) => !used.has(tree)).slice(0, MAX_TREES - used.size);
  const commands = [
    ...[...used].map((tree) => `update refs/trees/${Date.now()}-${tree} ${tree}\n`),
    ...held.filter((entry) => !kept.includes(entry)).map(({ ref }) => `delete ${ref}\n`),
  ];
  await git(context, ['update-ref', '--stdin'], { input: commands.join('') });
}

/** The locks and half-written packs of a git that was killed. */
async function removeLeftovers(gitFolder: string): Promise<void> {
  const paths = await readdir(gitFolder, { recursive: true });
  const leftovers = paths.filter((path) => /\.lock$|\btmp_/.test(path));
  await Promise.all(leftovers.map((path) => remove(join(gitFolder, path))));
}

/** The room that a tree takes once it is checked out. A tiny pack can hold a huge one. */
export async function checkedOutBytes(context: GitContext, tree: string): Promise<number> {
  const entries = (await git(context, ['ls-tree', '-r', '-t', '-l', '-z', tree])).split('\0');
  const sizes = entries.map((entry) => Number(/^\d+ blob \w+ +(\d+)/.exec(entry)?.[1] ?? 0));
  return sizes.reduce((sum, size) => sum + Math.max(size, BLOCK_BYTES), 0);
}
