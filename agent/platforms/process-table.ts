import { readFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { groupBy } from '../../core/group-by.ts';

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** Memory that no file backs. */
  bytes: number;
}

export interface ProcessStatus extends ProcessInfo {
  /** The part of `bytes` that other processes can map too. */
  sharedBytes: number;
  threads: number;
  ended: boolean;
}

export async function linuxPids(): Promise<number[]> {
  return (await readdir('/proc')).map(Number).filter(Number.isInteger);
}

/** Where a process stands in the tree. */
export interface ProcessOrigin {
  parent: number;
  group: number;
  /** In clock ticks since the boot. */
  start: number;
  ended: boolean;
}

/** Null once it is gone. Even a stuck process answers at once. */
export function originOf(pid: number | 'self'): ProcessOrigin | null {
  try {
    // With any other encoding, Node sets 64 KiB aside for each file.
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    // They are counted from its name, which may hold spaces and parentheses.
    const fields = stat.slice(stat.lastIndexOf(')')).split(' ');
    const field = (index: number): number => Number(fields[index]);
    // The first thread may have ended while others run on.
    const ended = fields[1] === 'Z' && field(18) === 1;
    return { parent: field(2), group: field(3), start: field(20), ended };
  } catch {
    return null;
  }
}

/** In clock ticks since the boot, or -1 once it is gone. */
export function startOf(pid: number | 'self'): number {
  return originOf(pid)?.start ?? -1;
}

export async function linuxProcesses(): Promise<ProcessStatus[]> {
  const all: ProcessStatus[] = [];
  for (const pid of await linuxPids()) {
    const status = await statusOf(pid);
    if (status) all.push(status);
  }
  return all;
}

export function descendantsOf<Some extends ProcessInfo>(root: number, all: Some[]): Some[] {
  const children = groupBy(all, ({ parent }) => parent);
  const family = new Set<Some>(children.get(root));
  for (const { pid } of family) for (const child of children.get(pid) ?? []) family.add(child);
  return [...family];
}

export async function isRunning(pid: number): Promise<boolean> {
  return (await statusOf(pid))?.ended === false;
}

async function statusOf(pid: number): Promise<ProcessStatus | null> {
  const text = await readFile(`/proc/${pid}/status`, 'latin1').catch(() => null);
  if (text === null) return null;
  // A process chooses its own name, in which the kernel escapes a line feed but no other break.
  const field = (name: string): string => new RegExp(`\n${name}:\\s+(\\w+)`).exec(text)?.[1] ?? '0';
  const kib = Number(field('RssAnon')) + Number(field('RssShmem')) + Number(field('VmSwap'));
  return {
    pid,
    parent: Number(field('PPid')),
    ended: field('State') === 'Z',
    bytes: kib * 1024,
    sharedBytes: Number(field('RssShmem')) * 1024,
    threads: Number(field('Threads')),
  };
}

const LOOK_EVERY_MS = 500;
const MAX_IDS = 10_000;

/**
 * Adds the ids of a process's threads and descendants on Linux, until `ended` aborts. Read from
 * outside, they are those of the kernel's log even for a program in a sandbox's own namespace.
 */
export async function collectThreadIds(
  pid: number,
  ids: Set<number>,
  ended: AbortSignal,
): Promise<void> {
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
