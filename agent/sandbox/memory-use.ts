import { readdir, readlink, stat, statfs } from 'node:fs/promises';
import { sum } from 'simple-statistics';
import type { ProcessStatus } from '../platforms/process-table.ts';

/** The sandbox's folders that are held in memory. */
export const MEMORY_FOLDERS = ['/tmp', '/dev/shm'];

const BLOCK_BYTES = 512;

/** What a sandbox's processes hold between them, where no cgroup counts it. */
export async function memoryUseOf(family: ProcessStatus[]): Promise<number> {
  // By identity, since many processes can hold one.
  const files = new Map<string, number>();
  for (const { pid } of family) {
    // A process may end at any time, and what it held is then seen through another or is free.
    await Promise.allSettled([addMemfds(pid, files), addFolders(pid, files)]);
  }
  const mapped = sum(family.map(({ sharedBytes }) => sharedBytes));
  const unshared = sum(family.map(({ bytes }) => bytes)) - mapped;
  // Mapped pages are mostly those of the same files, and must not count twice.
  return unshared + Math.max(mapped, sum([...files.values()]));
}

async function addMemfds(pid: number, files: Map<string, number>): Promise<void> {
  const links = (await readdir(`/proc/${pid}/fd`)).map((name) => `/proc/${pid}/fd/${name}`);
  await Promise.allSettled(
    links.map(async (link) => {
      if (!(await readlink(link)).startsWith('/memfd:')) return;
      const { dev, ino, blocks } = await stat(link);
      files.set(`${dev}:${ino}`, blocks * BLOCK_BYTES);
    }),
  );
}

async function addFolders(pid: number, files: Map<string, number>): Promise<void> {
  for (const folder of MEMORY_FOLDERS) {
    const seen = `/proc/${pid}/root${folder}`;
    const [{ dev }, outside] = await Promise.all([stat(seen), stat(folder).catch(() => null)]);
    // The processes that start and watch the sandbox see the machine's own.
    if (dev === outside?.dev || files.has(`${dev}`)) continue;
    const { blocks, bfree, bsize } = await statfs(seen);
    files.set(`${dev}`, (blocks - bfree) * bsize);
  }
}
