import { createHash } from 'node:crypto';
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
  const parent = dirname(folder);
  const siblings = await Promise.all(
    (await readdir(parent)).map(async (name) => {
      const path = join(parent, name);
      return { path, usedAt: (await stat(path)).mtimeMs };
    }),
  );
  const others = siblings.filter(({ path }) => path !== folder);
  for (const { path } of others.sort((a, b) => b.usedAt - a.usedAt).slice(limit - 1)) {
    // Renamed first, so that a folder whose removal was cut short is never taken for a whole one.
    await remove(`${path}~`);
    await rename(path, `${path}~`);
    await remove(`${path}~`);
  }
}
