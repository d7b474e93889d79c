import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { sum } from 'simple-statistics';

/** A short name for a folder, from all that makes its contents what they are. */
export function keyOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 20);
}

export async function touch(path: string): Promise<void> {
  const now = new Date();
  await utimes(path, now, now);
}

export function remove(path: string): Promise<void> {
  // Windows holds on to a program's files for a moment after it has ended.
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}

export type HoldPath = (path: string) => void;

/** For each piece of work in this process, the paths that it is using. */
const holders = new Set<Set<string>>();

/** What `work` holds is not dropped until it has ended, however long ago it was last touched. */
export async function withHolds<T>(work: (hold: HoldPath) => Promise<T>): Promise<T> {
  const held = new Set<string>();
  holders.add(held);
  try {
    return await work((path) => held.add(path));
  } finally {
    holders.delete(held);
  }
}

export function isAnythingHeld(): boolean {
  return holders.size > 0;
}

/** Makes the folder if need be, and drops all but the `limit` latest used among its siblings. */
export async function keepRecent(folder: string, limit: number): Promise<void> {
  await mkdir(folder, { recursive: true });
  await touch(folder);
  const others = (await byLastUse(dirname(folder))).filter(({ path }) => path !== folder);
  for (const { path } of others.slice(limit - 1)) await drop(path);
}

/** Drops what a folder, which need not exist, holds that was last used before this time. */
export async function dropUnusedSince(parent: string, time: number): Promise<void> {
  if (!existsSync(parent)) return;
  for (const { path, usedAt } of await byLastUse(parent)) {
    if (usedAt < time) await drop(path);
  }
}

/** Drops what these folders hold, oldest first, until as many bytes are gone as `excessOf` all of it. */
export async function dropOldest(
  parents: string[],
  excessOf: (bytes: number) => number,
): Promise<void> {
  const entries = (await Promise.all(parents.filter(existsSync).map(byLastUse))).flat();
  const sizes = new Map<string, number>();
  for (const { path } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
    sizes.set(path, await bytesIn(path));
  }
  let excess = excessOf(sum([...sizes.values()]));
  for (const [path, bytes] of sizes) {
    if (excess <= 0) return;
    await drop(path);
    if (!existsSync(path)) excess -= bytes;
  }
}

async function bytesIn(path: string): Promise<number> {
  const found = await lstat(path).catch(() => null);
  if (!found?.isDirectory()) return found?.size ?? 0;
  const names = await readdir(path).catch(() => []);
  return sum(await Promise.all(names.map((name) => bytesIn(join(path, name)))));
}

/** Latest first. */
async function byLastUse(parent: string): Promise<{ path: string; usedAt: number }[]> {
  const entries = await Promise.all(
    (await readdir(parent)).map(async (name) => {
      const path = join(parent, name);
      // Another task may have just dropped it.
      const found = await stat(path).catch(() => null);
      return found ? [{ path, usedAt: found.mtimeMs }] : [];
    }),
  );
  return entries.flat().sort((a, b) => b.usedAt - a.usedAt);
}

/** Renames first, so that a folder whose removal was cut short is never taken for a whole one. */
async function drop(path: string): Promise<void> {
  if ([...holders].some((held) => held.has(path))) return;
  if (path.endsWith('~')) return remove(path);
  await remove(`${path}~`);
  await rename(path, `${path}~`);
  await remove(`${path}~`);
}
