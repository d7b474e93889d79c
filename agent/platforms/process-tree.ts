import { type ChildProcess, spawn } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import type { Variables } from '../../core/protocol/job.ts';

/** Every descendant inherits it, so it finds those that left the process group. */
const MARKER = 'VKLAB_PROCESS_TREE';

/** Ninja needs SIGTERM and a moment to stop its compilers, which have groups of their own. */
const GRACE_MS = 1000;

/** A process stuck in a GPU driver ignores even SIGKILL, and is not waited for beyond this. */
const UNKILLABLE_MS = 10_000;

/**
 * Becomes the program, beside a watcher that holds a pipe from vklab. If vklab is killed the pipe
 * closes, and the watcher ends the group: no orphan keeps the GPU or a build folder busy.
 */
const WATCHED = [
  '(trap "" TERM; read _ <&3; kill -TERM 0; sleep 1; kill -KILL 0) >/dev/null 2>&1 &',
  'exec "$@" 3<&-',
].join('\n');

interface TreeOptions {
  env: Variables;
  cwd: string | undefined;
  marker: string;
}

/** A process and all that it starts. */
export class ProcessTree {
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly ended: Promise<{ code: number | null; signal: string | null }>;
  readonly #child: ChildProcess;
  readonly #marker: string;

  constructor(file: string, args: string[], { env, cwd, marker }: TreeOptions) {
    const options = { cwd, env: { ...env, [MARKER]: marker } };
    this.#marker = marker;
    this.#child =
      process.platform === 'win32'
        ? spawn(file, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true })
        : spawn('/bin/sh', ['-c', WATCHED, 'vklab', file, ...args], {
            ...options,
            stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
            detached: true,
          });
    this.stdout = this.#child.stdout as Readable;
    this.stderr = this.#child.stderr as Readable;
    this.ended = new Promise((resolve, reject) => {
      this.#child.on('error', reject).on('exit', (code, signal) => resolve({ code, signal }));
    });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  async stop(): Promise<void> {
    await this.#signal('SIGTERM');
    if (await this.#endsWithin(GRACE_MS)) return;
    await this.#signal('SIGKILL');
    if (await this.#endsWithin(UNKILLABLE_MS)) return;
    this.#child.unref();
    this.#child.emit('exit', null, 'SIGKILL');
  }

  /** Kills what outlived the first process. */
  async killRest(): Promise<void> {
    if (process.platform === 'win32') return;
    await this.#signal('SIGKILL');
    this.#child.stdio[3]?.destroy();
    if (process.platform !== 'linux') return;
    for (const pid of await processesMarked(this.#marker)) send(pid, 'SIGKILL');
  }

  async #signal(signal: NodeJS.Signals): Promise<void> {
    const { pid } = this.#child;
    if (pid === undefined) return;
    if (process.platform !== 'win32') return send(-pid, signal);
    await execa('taskkill', ['/pid', String(pid), '/t', '/f'], { reject: false });
  }

  #endsWithin(ms: number): Promise<boolean> {
    const ended = this.ended.then(
      () => true,
      () => true,
    );
    return Promise.race([ended, delay(ms, false, { ref: false })]);
  }
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

async function processesMarked(marker: string): Promise<number[]> {
  const pids = (await readdir('/proc')).map(Number).filter(Number.isInteger);
  const environments = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/environ`, 'latin1').catch(() => '')),
  );
  return pids.filter((_, index) => environments[index]?.includes(`${MARKER}=${marker}`));
}
