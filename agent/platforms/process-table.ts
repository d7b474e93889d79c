import { readFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { groupBy } from '../../core/groups.ts';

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

/** In clock ticks since the boot, or -1 once it is gone. Even a stuck process answers at once. */
export function startOf(pid: number | 'self'): number {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The twentieth field after its name, which may hold spaces and parentheses.
    return Number(stat.slice(stat.lastIndexOf(')')).split(' ')[20]);
  } catch {
    return -1;
  }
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
