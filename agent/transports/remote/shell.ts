import type { Readable } from 'node:stream';
import { join } from 'shlex';
import { LabError } from '../../../core/errors.ts';
import type { RunSystemTool } from '../../platforms/operating-system.ts';
import { type OutputStream, runScript } from './run-script.ts';
import type { ShellClient } from './shell-client.ts';

interface Options {
  input?: Readable;
  /** How much longer than usual the script may print nothing. */
  extraSeconds?: number;
  signal?: AbortSignal;
}

interface Reply extends Record<OutputStream, Buffer> {
  ok: boolean;
}

/** No script of the agent's prints more. */
const MAX_REPLY_BYTES = 64 * 2 ** 20;

const DISK_FULL = /No space left|quota exceeded/i;

/** Runs the agent's own short scripts on a host. Throws `Unreachable` if the host is lost. */
export class RemoteShell {
  readonly link: ShellClient;

  constructor(link: ShellClient) {
    this.link = link;
  }

  /** What a script prints. It must succeed, and `what` says what it does in case it doesn't. */
  async bytes(what: string, script: string, options: Options = {}): Promise<Buffer> {
    const { ok, stdout, stderr } = await this.#attempt(script, options);
    if (ok) return stdout;
    const complaint = linesOf(stderr).at(-1) ?? 'it gave no reason';
    const cause = DISK_FULL.test(String(stderr)) ? 'its disk is full' : complaint;
    throw new LabError(`Could not ${what} on the device's host: ${cause}.`);
  }

  async lines(what: string, script: string, options?: Options): Promise<string[]> {
    return linesOf(await this.bytes(what, script, options));
  }

  readonly ask: RunSystemTool = async (file, args) => {
    const { ok, stdout } = await this.#attempt(join([file, ...args]), {});
    return ok ? linesOf(stdout) : null;
  };

  async #attempt(script: string, { input, extraSeconds = 0, signal }: Options): Promise<Reply> {
    const chunks: Record<OutputStream, Buffer[]> = { stdout: [], stderr: [] };
    let room = MAX_REPLY_BYTES;
    const status = await runScript(this.link, {
      script: `(\n${script}\n); say end $?`,
      onOutput(bytes, stream) {
        room -= bytes.length;
        if (room >= 0) chunks[stream].push(bytes);
      },
      onBegin(remote, resetTimeout) {
        if (!input) remote.end();
        input?.on('data', resetTimeout).pipe(remote);
      },
      timeoutSeconds: this.link.timeoutSeconds + extraSeconds,
      signal,
    }).finally(() => input?.destroy());
    const { stdout, stderr } = chunks;
    return { ok: status === '0', stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr) };
  }
}

function linesOf(bytes: Buffer): string[] {
  return bytes.length === 0
    ? []
    : String(bytes)
        .replace(/\r?\n$/, '')
        .split(/\r?\n/);
}
