// An untrusted build may have left a link anywhere in a build folder. Nothing here follows one.

import { type Dirent, lstatSync, readFileSync } from 'node:fs';
import { readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { remove } from '../../cache/lru-folders.ts';

export const NINJA_LOG = '.ninja_log';
export const NINJA_RECORDS = [NINJA_LOG, '.ninja_deps'];

const MAX_FILE_BYTES = 2 ** 26;

/** All that a folder holds, by its path from there with forward slashes. */
export async function entriesOf(
  folder: string,
  prefix = '',
  found = new Map<string, Dirent>(),
): Promise<Map<string, Dirent>> {
  // A build may have made a folder that can't be read.
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    found.set(prefix + entry.name, entry);
    if (entry.isDirectory())
      await entriesOf(join(folder, entry.name), `${prefix}${entry.name}/`, found);
  }
  return found;
}

/** Removes these files, and has Ninja make again those of them that it knows. */
export async function removeOutputs(build: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const unwanted = new Set(paths);
  // With its old line in the log, a file that a killed step left half made would count as whole.
  const log = join(build, NINJA_LOG);
  const lines = readPlainFile(log, MAX_FILE_BYTES)?.toString().split('\n');
  const kept = lines?.filter((line) => !unwanted.has(line.split('\t')[3] ?? ''));
  await remove(log);
  if (kept) await writeFile(log, kept.join('\n'));
  const present = [...(await entriesOf(build)).keys()].filter((path) => unwanted.has(path));
  await Promise.all(present.map((path) => remove(join(build, path))));
}

/**
 * Moves into a newly configured folder all that it lacks. An old file also replaces a new one
 * with the same contents, whose later time would have all that depends on it built again.
 */
export async function carryOver(from: string, to: string): Promise<void> {
  const entries = await readdir(to, { withFileTypes: true });
  for (const old of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, old.name), join(to, old.name)];
    const fresh = entries.find(({ name }) => name === old.name);
    if (old.isDirectory() && fresh?.isDirectory()) await carryOver(source, target);
    else if (!fresh || haveSameContents(source, target)) await rename(source, target);
  }
}

function haveSameContents(...files: [string, string]): boolean {
  const [first, second] = files.map((file) => readPlainFile(file, MAX_FILE_BYTES));
  return Boolean(first && second && first.equals(second));
}

/**
 * Null unless it is there, since an untrusted build may have left a link, a pipe or an endless file.
 * A build has 1,700 shaders, and handing each call to a thread would cost more than the reading.
 */
export function readPlainFile(file: string, maxBytes: number): Buffer | null {
  try {
    const entry = lstatSync(file);
    return entry.isFile() && entry.size <= maxBytes ? readFileSync(file) : null;
  } catch {
    return null;
  }
}
