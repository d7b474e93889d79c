import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError, messageOf } from '../core/errors.ts';
import { makeTemporaryFolder } from './temporary-folders.ts';

/**
 * Makes a file or folder whole or not at all, so that its presence proves it complete. `fill` gets
 * the path to write, where nothing is yet, and a scratch folder that is removed afterwards.
 */
export async function makeAtomically(
  target: string,
  fill: (path: string, scratch: string) => Promise<void>,
): Promise<void> {
  const scratch = await makeScratchBeside(target);
  try {
    const content = join(scratch, 'content');
    await fill(content, scratch);
    await renameUnlessPresent(content, target);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function makeScratchBeside(target: string): Promise<string> {
  try {
    await mkdir(dirname(target), { recursive: true });
    return await makeTemporaryFolder('unfinished', dirname(target));
  } catch (error) {
    throw new InputError(`Cannot write to ${dirname(target)}: ${messageOf(error)}`);
  }
}

/** Renames, unless another process was quicker to put the same thing at `target`. */
export async function renameUnlessPresent(source: string, target: string): Promise<void> {
  await rename(source, target).catch((error: unknown) => {
    if (!existsSync(target)) throw error;
  });
}
