import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { startOf } from '../platforms/process-table.ts';
import { type CgroupParent, enableControllers } from './cgroup-parent.ts';
import { MIB, type SandboxLimits } from './limits.ts';

/** A cgroup's name says which process made it, and when that one started. */
const NAME = /^vklab-sandbox-(\d+)-(\d+)-/;

/** The most that `pids.max` takes. */
const MAX_PIDS = 2 ** 22;

export interface ExceededLimits {
  memory: boolean;
  processes: boolean;
}

/** The kernel's own limits on the memory and the processes of one sandboxed program. */
export class Cgroup {
  readonly #version: CgroupParent['version'];
  readonly #memory: string;
  readonly #pids: string;
  readonly #folders: string[];

  private constructor({ version, memory, pids }: CgroupParent) {
    const name = `vklab-sandbox-${process.pid}-${startOf('self')}-${randomUUID()}`;
    this.#version = version;
    this.#memory = join(memory, name);
    this.#pids = join(pids, name);
    this.#folders = [...new Set([this.#memory, this.#pids])];
  }

  /** Gives null if the kernel refuses. */
  static async create(parent: CgroupParent, limits: SandboxLimits): Promise<Cgroup | null> {
    const cgroup = new Cgroup(parent);
    try {
      if (parent.version === 2) await enableControllers(parent.memory);
      await Promise.all([parent.memory, parent.pids].map(removeAbandoned));
      for (const folder of cgroup.#folders) await mkdir(folder);
      await cgroup.#limit(limits);
      return cgroup;
    } catch {
      await cgroup.remove();
      return null;
    }
  }

  /** A process with one thread joins by writing 0 to each. Its children are then members too. */
  get joinFiles(): string[] {
    return this.#folders.map((it) => join(it, this.#version === 1 ? 'tasks' : 'cgroup.procs'));
  }

  /** Whether the kernel has killed a process for its memory, and whether it has refused a new one. */
  async exceeded(): Promise<ExceededLimits> {
    const events = this.#version === 1 ? 'memory.oom_control' : 'memory.events';
    return {
      memory: /^oom_kill [1-9]/m.test(await readFile(join(this.#memory, events), 'utf8')),
      processes: /^max [1-9]/m.test(await readFile(join(this.#pids, 'pids.events'), 'utf8')),
    };
  }

  /** One that holds a process which is stuck in a driver stays, until a later agent removes it. */
  async remove(): Promise<void> {
    for (const folder of this.#folders.filter(existsSync)) {
      // A killed process takes a moment to leave.
      await pRetry(() => rmdir(folder), { retries: 8, minTimeout: 5 }).catch(() => {});
    }
  }

  async #limit({ memoryMib, processes }: SandboxLimits): Promise<void> {
    const bytes = `${memoryMib * MIB}`;
    const set = (name: string, value: string): Promise<void> =>
      writeFile(join(this.#memory, name), value);
    await set(this.#version === 1 ? 'memory.limit_in_bytes' : 'memory.max', bytes);
    // Each version has its own files for swap, and a kernel that doesn't count swap lacks some.
    const noSwap = {
      'memory.memsw.limit_in_bytes': bytes,
      'memory.swappiness': '0',
      'memory.swap.max': '0',
    };
    for (const [name, value] of Object.entries(noSwap)) {
      if (existsSync(join(this.#memory, name))) await set(name, value);
    }
    await writeFile(join(this.#pids, 'pids.max'), `${Math.min(processes, MAX_PIDS)}`);
  }
}

/** Removes what a killed agent has left. The kernel refuses while a cgroup holds a process. */
async function removeAbandoned(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const [, pid, start] = NAME.exec(name) ?? [];
    if (pid && startOf(Number(pid)) !== Number(start))
      await rmdir(join(parent, name)).catch(() => {});
  }
}
