import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import pRetry from 'p-retry';
import { LabError } from '../../core/errors.ts';
import { AGENT_REVOKED } from '../../core/protocol/token.ts';
import { FolderTakenError, lockFolder } from '../folder-lock.ts';
import { installation } from '../installation.ts';
import { agentFolder } from '../machine/folders.ts';

/** The agent runs the code under test, and is told none of the orchestrator's secrets. */
const WITHHELD = {
  DATABASE_URL: undefined,
  REDIS_URL: undefined,
  VKLAB_S3_ACCESS_KEY: undefined,
  VKLAB_S3_SECRET_KEY: undefined,
  VKLAB_TOKEN: undefined,
  VKLAB_DIGEST_URL: undefined,
  VKLAB_GITHUB_PRIVATE_KEY: undefined,
  VKLAB_GITHUB_WEBHOOK_SECRET: undefined,
  VKLAB_GITHUB_CLIENT_SECRET: undefined,
};

const STOP_MS = 20_000;
const LOCK_POLL_MS = 200;

export interface AgentLaunch {
  url: string;
  joinToken: string;
  dataFolder: string;
  logFile: string;
  refusesUntrusted?: boolean;
}

export class AgentRevokedError extends LabError {
  constructor() {
    super('This machine\'s agent is revoked. "vklab up --enrol" lets it in again.');
  }
}

/** The agent of a lab that was just killed holds its folder until it has stopped its own work. */
export async function waitForLastAgent(dataFolder: string, signal: AbortSignal): Promise<void> {
  const folder = agentFolder({ VKLAB_DATA_DIR: dataFolder });
  const release = await pRetry(() => lockFolder(folder, 'agent'), {
    retries: STOP_MS / LOCK_POLL_MS,
    minTimeout: LOCK_POLL_MS,
    factor: 1,
    shouldRetry: ({ error }) => error instanceof FolderTakenError,
    signal,
  });
  await release();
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

  /** Aborts, with the agent's last error message, if it exits by itself. */
  get failure(): AbortSignal {
    return this.#failure.signal;
  }

  /** The agent gets itself ready from its start, and calls the lab only after this. */
  async enrol(signal: AbortSignal): Promise<void> {
    this.#letJoin();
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

  #letJoin(): void {
    // If it has ended, its exit says why.
    this.#child.send({ labIsReady: true }, () => {});
  }

  #spawn(): ChildProcess {
    const { url, joinToken, dataFolder, logFile, refusesUntrusted } = this.#launch;
    const flags = [
      '--url',
      url,
      '--wait-for-parent',
      ...(refusesUntrusted ? ['--refuse-untrusted'] : []),
    ];
    const log = openSync(logFile, 'a');
    const logStart = statSync(logFile).size;
    const child = spawn(process.execPath, [installation.binary, 'agent', ...flags], {
      env: {
        ...process.env,
        ...WITHHELD,
        VKLAB_DATA_DIR: dataFolder,
        VKLAB_JOIN_TOKEN: joinToken,
      },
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
      // It was killed, say because a build ran out of memory. The lab decides whether to try again.
      if (!signal || !wasReady) return this.#fail(signal ?? `exit code ${code}`, logStart);
      this.#child = this.#spawn();
      this.#letJoin();
    });
    return child;
  }

  #fail(ending: string, logStart: number): void {
    const { logFile } = this.#launch;
    const output = readFileSync(logFile).subarray(logStart).toString();
    const message = /^vklab: ([\s\S]+)/m.exec(output)?.[1]?.trim() ?? `${ending}.`;
    if (message.startsWith(AGENT_REVOKED)) this.#failure.abort(new AgentRevokedError());
    else this.#failure.abort(new LabError(`The lab's agent ended (see ${logFile}): ${message}`));
  }
}
