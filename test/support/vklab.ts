import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { onTestFinished } from 'vitest';
import { installation } from '../../cli/installation.ts';

/** Runs the built command as a user would. It does not throw on a non-zero exit. */
export function vklab(args: string[], options: Options = {}, binary = installation.binary) {
  return execa(process.execPath, [binary, ...args], { reject: false, ...options });
}

/** A folder that is removed when the test ends. */
export async function scratchFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}
