import { existsSync } from 'node:fs';
import { cp, mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import type { CheckoutGit } from './git.ts';

/** A temporary overlay on a repository: git reads the repository, and writes only to this folder. */
export interface ScratchRepository {
  folder: string;
  git: CheckoutGit;
  /**
   * The same without the repository's objects. Git touches an object's file when it is asked to
   * write one that it can see already, so files and trees are written through this.
   */
  writer: CheckoutGit;
  remove: () => Promise<void>;
}

export async function createScratch(git: CheckoutGit): Promise<ScratchRepository> {
  const objects = await gitPath(git, 'objects');
  const index = await gitPath(git, 'index');
  const folder = await makeTemporaryFolder('source');
  const written = join(folder, 'written');
  const borrowing = join(folder, 'borrowing');
  await mkdir(written);
  await mkdir(join(borrowing, 'info'), { recursive: true });
  // In quotes, a path may hold a line break.
  const alternates = [written, objects].map((path) => `${JSON.stringify(path)}\n`);
  await writeFile(join(borrowing, 'info', 'alternates'), alternates.join(''));
  // By the index's own time git tells which files may have changed while it was written.
  if (existsSync(index)) await cp(index, join(folder, 'index'), { preserveTimestamps: true });

  const indexed = git.with({ GIT_INDEX_FILE: join(folder, 'index') });
  return {
    folder,
    git: indexed.with({ GIT_OBJECT_DIRECTORY: borrowing }),
    writer: indexed.with({ GIT_OBJECT_DIRECTORY: written, GIT_NO_LAZY_FETCH: '1' }),
    remove: () => rm(folder, { recursive: true, force: true }),
  };
}

async function gitPath(git: CheckoutGit, name: string): Promise<string> {
  return resolve(git.folder, await git.text(['rev-parse', '--git-path', name]));
}
