import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import type { Variables } from '../../core/variables.ts';
import { startOf } from './process-table.ts';
import { processesWith } from './stray-processes.ts';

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

/** Names the keeper: the probe, which on Windows can run a program in a job object. */
const KEEPER = 'VKLAB_KEEPER';

/** Given its own probe, a Windows machine ends all of a tree, even when vklab is killed. */
export function jobObjectVariables(probe: string | null): Variables {
  return probe && process.platform === 'win32' ? { [KEEPER]: probe } : {};
}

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
  readonly #isKept: boolean;
  readonly #start: number;

  constructor(file: string, args: string[], { env, cwd, marker }: TreeOptions) {
    const options = { cwd, env: { ...env, [MARKER]: marker } };
    this.#isKept = KEEPER in env;
    this.#marker = marker;
    this.#child =
      process.platform === 'win32'
        ? startOnWindows(file, args, options)
        : startOnUnix(file, args, options);
    this.#start = startOf(this.#child.pid ?? 'self');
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

  /** Kills what outlived the first process. On Windows the keeper's end has done that. */
  async killRest(): Promise<void> {
    if (process.platform === 'win32') return;
    await this.#signal('SIGKILL');
    this.#child.stdio[3]?.destroy();
    const program = { pid: this.#child.pid ?? 0, start: this.#start };
    const strays = await processesWith(`${MARKER}=${this.#marker}`, program);
    for (const pid of strays) sendSignal(pid, 'SIGKILL');
  }

  async #signal(signal: NodeJS.Signals): Promise<void> {
    const { pid } = this.#child;
    if (pid === undefined) return;
    if (process.platform !== 'win32') return sendSignal(-pid, signal);
    // Without the keeper, only those whose parents still live can be found.
    if (!this.#isKept) await execa('taskkill', ['/pid', `${pid}`, '/t', '/f'], { reject: false });
    this.#child.kill(signal);
  }

  #endsWithin(ms: number): Promise<boolean> {
    const ended = this.ended.then(
      () => true,
      () => true,
    );
    return Promise.race([ended, delay(ms, false, { ref: false })]);
  }
}

type Place = Omit<TreeOptions, 'marker'>;

/** Node ends its own children when it dies, and the keeper then takes the rest with it. */
function startOnWindows(file: string, args: string[], place: Place): ChildProcess {
  const keeper = place.env[KEEPER];
  const stdio: StdioOptions = ['ignore', 'pipe', 'pipe'];
  const options = { ...place, stdio, windowsHide: true };
  return keeper ? spawn(keeper, ['--keep', file, ...args], options) : spawn(file, args, options);
}

function startOnUnix(file: string, args: string[], place: Place): ChildProcess {
  // macOS takes these away from its own programs, such as the shell.
  const stripped = Object.entries(place.env).filter(([name]) => name.startsWith('DYLD_'));
  const settings = stripped.map((pair) => pair.join('='));
  const restoring = settings.length > 0 ? ['/usr/bin/env', ...settings] : [];
  return spawn('/bin/sh', ['-c', WATCHED, 'vklab', ...restoring, file, ...args], {
    ...place,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}
