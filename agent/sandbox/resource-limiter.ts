import { readdir, readlink, stat, statfs } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { sum } from 'simple-statistics';
import { LabError, messageOf } from '../../core/errors.ts';
import { count, grouped } from '../../core/text-format.ts';
import { descendantsOf, linuxProcesses, type ProcessStatus } from '../platforms/process-table.ts';
import { Cgroup, type ExceededLimits } from './cgroup.ts';
import type { CgroupParent } from './cgroup-parent.ts';
import { MEMORY_FOLDERS, MIB, type SandboxLimits } from './limits.ts';

const WATCH_EVERY_MS = 500;

/** What untrusted work must leave of the disk. */
const RESERVED_DISK_MIB = 512;

/** Holds all the programs of one task to the limits that they share. */
export class ResourceLimiter {
  readonly limits: SandboxLimits;
  readonly #folder: string;
  readonly #cgroups: CgroupParent | null;
  readonly #exceeded = new AbortController();
  readonly #deadline: NodeJS.Timeout;
  #output = 0;

  /** `folder` is on the disk that the task writes to. */
  constructor(limits: SandboxLimits, folder: string, cgroups: CgroupParent | null) {
    this.limits = limits;
    this.#folder = folder;
    this.#cgroups = cgroups;
    const tooLong = (): void => this.#stop(`took more than ${count(limits.minutes, 'minute')}`);
    this.#deadline = setTimeout(tooLong, limits.minutes * 60_000).unref();
  }

  /** Aborts with a LabError that names the limit. */
  get signal(): AbortSignal {
    return this.#exceeded.signal;
  }

  countOutput(length: number): void {
    const { outputMib } = this.limits;
    this.#output += length;
    if (this.#output > outputMib * MIB) this.#stop(`printed more than ${grouped(outputMib)} MiB`);
  }

  /**
   * Runs one program, which must join the cgroup if there is one, and be named to `onStart`.
   * Throws the signal's reason if a limit was passed, whatever else came of that.
   */
  async run<T>(
    start: (cgroup: Cgroup | null, onStart: (pid: number) => void) => Promise<T>,
  ): Promise<T> {
    this.signal.throwIfAborted();
    const cgroup = this.#cgroups && (await Cgroup.create(this.#cgroups, this.limits));
    const ended = new AbortController();
    try {
      return await start(cgroup, (pid) => void this.#watch(pid, cgroup, ended.signal));
    } finally {
      ended.abort();
      if (cgroup)
        await cgroup
          .exceeded()
          .then((it) => this.#stopIf(it))
          .finally(() => cgroup.remove());
      this.signal.throwIfAborted();
    }
  }

  end(): void {
    clearTimeout(this.#deadline);
  }

  async #watch(pid: number, cgroup: Cgroup | null, ended: AbortSignal): Promise<void> {
    while (await delay(WATCH_EVERY_MS, true, { signal: ended }).catch(() => false)) {
      try {
        this.#stopIf(await (cgroup ? cgroup.exceeded() : this.#measure(pid)));
        const disk = await statfs(this.#folder);
        if (disk.bavail * disk.bsize < RESERVED_DISK_MIB * MIB) {
          this.#stop(`left less than ${RESERVED_DISK_MIB} MiB of the disk`);
        }
      } catch (error) {
        if (!ended.aborted) this.#stop(`could not be watched: ${messageOf(error)}`);
      }
    }
  }

  /** Without a cgroup, the kernel limits memory only for each process, and root's processes not at all. */
  async #measure(pid: number): Promise<ExceededLimits> {
    const family = descendantsOf(pid, await linuxProcesses());
    return {
      memory: (await memoryUseOf(family)) > this.limits.memoryMib * MIB,
      processes: sum(family.map(({ threads }) => threads)) > this.limits.processes,
    };
  }

  #stopIf(exceeded: ExceededLimits): void {
    const { memoryMib, processes } = this.limits;
    if (exceeded.memory) this.#stop(`used more than ${grouped(memoryMib)} MiB of memory`);
    if (exceeded.processes) this.#stop(`ran more than ${grouped(processes)} processes`);
  }

  #stop(what: string): void {
    this.#exceeded.abort(new LabError(`The sandbox stopped untrusted code that ${what}.`));
  }
}

const BLOCK_BYTES = 512;

/** What a sandbox's processes hold between them, where no cgroup counts it. */
async function memoryUseOf(family: ProcessStatus[]): Promise<number> {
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
