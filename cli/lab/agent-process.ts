import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import { LabError } from '../../core/errors.ts';
import { installation } from '../installation.ts';

/** The agent runs the code under test, and is told none of the orchestrator's secrets. */
const WITHHELD = { DATABASE_URL: undefined, REDIS_URL: undefined, VKLAB_TOKEN: undefined };

const STOP_MS = 20_000;

export interface AgentLaunch {
  url: string;
  joinToken: string;
  dataFolder: string;
  logFile: string;
}

/** `vklab agent` as a child. It ends when its channel to this process closes, as by a kill. */
export class AgentProcess {
  readonly #launch: AgentLaunch;
  readonly #failure = new AbortController();
  #child: ChildProcess;
  #stopping = false;

  constructor(launch: AgentLaunch) {
    this.#launch = launch;
    this.#child = this.#spawn();
  }

  /** Aborts, with the agent's last words, if it gives up. */
  get failure(): AbortSignal {
    return this.#failure.signal;
  }

  async enrolled(signal: AbortSignal): Promise<void> {
    const either = AbortSignal.any([signal, this.failure]);
    await once(this.#child, 'message', { signal: either }).catch(() => undefined);
    either.throwIfAborted();
  }

  async stop(): Promise<void> {
    const child = this.#child;
    this.#stopping = true;
    if (child.exitCode !== null || child.signalCode !== null) return;
    const deadline = setTimeout(() => child.kill('SIGKILL'), STOP_MS);
    child.kill('SIGTERM');
    await once(child, 'exit');
    clearTimeout(deadline);
  }

  #spawn(): ChildProcess {
    const { url, joinToken, dataFolder, logFile } = this.#launch;
    const log = openSync(logFile, 'a');
    const logStart = statSync(logFile).size;
    const child = spawn(process.execPath, [installation.binary, 'agent', '--url', url], {
      env: { ...process.env, ...WITHHELD, VKLAB_DATA_DIR: dataFolder, VKLAB_JOIN_TOKEN: joinToken },
      stdio: ['ignore', log, log, 'ipc'],
      // Ctrl-C goes to the terminal's whole process group, and a run is cancelled before its agent.
      detached: true,
    });
    closeSync(log);

    let wasReady = false;
    child.once('message', () => {
      wasReady = true;
    });
    child.once('exit', (code, signal) => {
      if (this.#stopping) return;
      // Say, by the kernel when a build ran out of memory. The lab decides whether to try again.
      if (signal && wasReady) this.#child = this.#spawn();
      else this.#fail(signal ?? `exit code ${code}`, logStart);
    });
    return child;
  }

  #fail(ending: string, logStart: number): void {
    const { logFile } = this.#launch;
    const output = readFileSync(logFile).subarray(logStart).toString();
    const message = /^vklab: ([\s\S]+)/m.exec(output)?.[1]?.trim() ?? `${ending}.`;
    this.#failure.abort(new LabError(`The lab's agent ended (see ${logFile}): ${message}`));
  }
}
