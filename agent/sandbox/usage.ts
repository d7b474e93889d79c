import { readdir, readFile } from 'node:fs/promises';

interface Usage {
  /** Memory that no file backs. */
  bytes: number;
  threads: number;
}

interface Status extends Usage {
  pid: number;
  parent: number;
  ended: boolean;
}

/** What all the descendants of a process use between them. */
export async function usageBelow(root: number): Promise<Usage> {
  const children = new Map<number, Status[]>();
  for (const pid of (await readdir('/proc')).map(Number).filter(Number.isInteger)) {
    const status = await statusOf(pid);
    if (!status) continue;
    const siblings = children.get(status.parent) ?? [];
    siblings.push(status);
    children.set(status.parent, siblings);
  }
  const total = { bytes: 0, threads: 0 };
  const family = new Set([root]);
  for (const member of family) {
    for (const { pid, bytes, threads } of children.get(member) ?? []) {
      total.bytes += bytes;
      total.threads += threads;
      family.add(pid);
    }
  }
  return total;
}

export async function isRunning(pid: number): Promise<boolean> {
  return (await statusOf(pid))?.ended === false;
}

async function statusOf(pid: number): Promise<Status | null> {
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
    threads: Number(field('Threads')),
  };
}
