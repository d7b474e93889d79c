import { readdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import which from 'which';

/** Debian and Ubuntu keep each version's server programs here, off the PATH. */
const DEBIAN_VERSIONS = '/usr/lib/postgresql';

/** BullMQ needs this one or later. */
export const OLDEST_POSTGRES = 13;

/**
 * The folder that holds `initdb` and `pg_ctl`, or null when this machine has none that will do.
 * A cluster that exists can only be served by the `major` version that made it.
 */
export async function findPostgresBinaries(major?: number): Promise<string | null> {
  for (const folder of await candidateFolders()) {
    const found = await majorVersionIn(folder);
    if (major === undefined ? found >= OLDEST_POSTGRES : found === major) return folder;
  }
  return null;
}

async function candidateFolders(): Promise<string[]> {
  const versions = await readdir(DEBIAN_VERSIONS).catch(() => []);
  const newestFirst = versions.toSorted((a, b) => Number(b) - Number(a));
  const onPath = (await which('pg_ctl', { all: true, nothrow: true })) ?? [];
  const resolved = await Promise.all(onPath.map((file) => realpath(file)));
  return [
    ...newestFirst.map((version) => join(DEBIAN_VERSIONS, version, 'bin')),
    ...resolved.map((file) => dirname(file)),
  ];
}

/** NaN for a folder that has only the client's programs. */
async function majorVersionIn(folder: string): Promise<number> {
  const { stdout } = await execa(join(folder, 'pg_ctl'), ['--version'], { reject: false });
  return Number(/\(PostgreSQL\) (\d+)/.exec(stdout ?? '')?.[1]);
}
