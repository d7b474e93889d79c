import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** A short name for a folder, from all that makes its contents what they are. */
export function keyOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 20);
}

export async function touch(path: string): Promise<void> {
  const now = new Date();
  await utimes(path, now, now);
}

export function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

/** Makes the folder if need be, and drops all but the `limit` latest used among its siblings. */
export async function keep(folder: string, limit: number): Promise<void> {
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

/** Latest first. */
async function byLastUse(parent: string): Promise<{ path: string; usedAt: number }[]> {
  const entries = await Promise.all(
    (await readdir(parent)).map(async (name) => {
      const path = join(parent, name);
      return { path, usedAt: (await stat(path)).mtimeMs };
    }),
  );
  return entries.sort((a, b) => b.usedAt - a.usedAt);
}

/** Renames first, so that a folder whose removal was cut short is never taken for a whole one. */
async function drop(path: string): Promise<void> {
  if (path.endsWith('~')) return remove(path);
  await remove(`${path}~`);
  await rename(path, `${path}~`);
  await remove(`${path}~`);
}
