import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import {
  type ResolvedSource,
  resolveSource,
  type SourceOptions,
} from '../../../cli/source/source.ts';
import { commit, git } from '../../support/git.ts';
import { scratchFolder } from '../../support/vklab.ts';

/** A checkout on `topic`, which left `main` at `fork`. Both have moved on by one commit. */
export async function createCheckout() {
  const scratch = await scratchFolder();
  const folder = join(scratch, 'my project');
  await mkdir(folder);
  await git(folder, 'init', '--quiet', '--initial-branch=main');
  const fork = await commit(folder, {
    '.gitignore': 'build/\n',
    'src/a.c': 'one\ntwo\nthree\n',
    'src/b.c': 'b\n',
    'docs/guide.md': 'guide\n',
  });
  const main = await commit(folder, { 'later.c': 'later\n' });
  await git(folder, 'switch', '--quiet', '--create', 'topic', fork);
  const topic = await commit(folder, { 'src/b.c': 'topic\n' });
  const dataFolder = join(scratch, 'data');

  async function resolve(options: SourceOptions = {}, cwd = folder, data = dataFolder) {
    const signal = new AbortController().signal;
    const source = await resolveSource(options, { cwd, dataFolder: data, signal });
    onTestFinished(source.scratch.remove);
    return source;
  }
  return { scratch, folder, fork, main, topic, resolve };
}

export async function filesOfHead({ scratch, head }: ResolvedSource) {
  const listing = await scratch.git.text(['ls-tree', '-r', '-z', '--name-only', head.tree]);
  const files: Record<string, string> = {};
  for (const path of listing.split('\0').filter(Boolean)) {
    files[path] = String(await scratch.git.bytes(['cat-file', 'blob', `${head.tree}:${path}`]));
  }
  return files;
}
