import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';

const LOOK_EVERY_MS = 500;
const MAX_IDS = 10_000;

/**
 * Adds the ids of a process's threads and descendants on Linux, until `ended` aborts. Read from
 * outside, they are those of the kernel's log even for a program in a sandbox's own namespace.
 */
export async function collectIds(pid: number, ids: Set<number>, ended: AbortSignal): Promise<void> {
  while (
    ids.size < MAX_IDS &&
    (await delay(LOOK_EVERY_MS, true, { signal: ended }).catch(() => false))
  ) {
    await addFamily(pid, ids);
  }
}

async function addFamily(pid: number, ids: Set<number>): Promise<void> {
  for (const thread of await readdir(`/proc/${pid}/task`).catch(() => [])) ids.add(Number(thread));
  const children = await readFile(`/proc/${pid}/task/${pid}/children`, 'latin1').catch(() => '');
  for (const child of children.match(/\d+/g) ?? []) await addFamily(Number(child), ids);
}
