import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { isAbsolute, join, relative } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { MAX_PACK_BYTES } from '../../core/protocol/run.ts';
import { type CheckoutGit, explainGitError } from './git.ts';
import type { ScratchRepository } from './scratch-repository.ts';

/** The tree that committing everything would give: edits, deletions and files not yet added. */
export async function snapshotWorkingTree(
  scratch: ScratchRepository,
  dataFolder: string,
): Promise<string> {
  const { git, writer } = scratch;
  const paths = ['.', ...excluding(git, dataFolder)];
  const untracked = await git.bytes(['ls-files', '-z', '--others', '--exclude-standard', ...paths]);
  refuseOversize(git.folder, untracked.toString().split('\0').filter(Boolean));

  const failed = explainGitError(`Cannot read the working tree of ${git.folder}`);
  // A sparse index names whole folders by their trees. Spell those out while they can be read.
  await git.text(['update-index', '--force-write-index']).catch(failed);
  await writer.text(['add', '--update']).catch(failed);
  await writer
    .text(['update-index', '--add', '--remove', '-z', '--stdin'], untracked)
    .catch(failed);
  return writer.text(['write-tree', '--missing-ok']).catch(failed);
}

/** A data folder inside the checkout holds tokens and builds, which are no part of the change. */
function excluding(git: CheckoutGit, dataFolder: string): string[] {
  if (!existsSync(dataFolder)) return [];
  const path = relative(git.folder, realpathSync(dataFolder));
  const inside = path !== '' && !isAbsolute(path) && !/^\.\.([/\\]|$)/.test(path);
  return inside ? [`:(exclude,literal)${path}`] : [];
}

/** A model left in the checkout would take minutes to pack, only for the lab to refuse it. */
function refuseOversize(top: string, files: string[]): void {
  let total = 0;
  let largest = { file: '', size: 0 };
  for (const file of files) {
    const size = lstatSync(join(top, file), { throwIfNoEntry: false })?.size ?? 0;
    total += size;
    if (size > largest.size) largest = { file, size };
  }
  if (total <= MAX_PACK_BYTES) return;
  throw new InputError(
    `The untracked files of ${top} exceed the ${MAX_PACK_BYTES / 2 ** 30} GiB that a lab takes; ` +
      `the largest is ${largest.file}. Have git ignore them, or judge a commit with --head.`,
  );
}
