import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { InputError, messageOf } from '../../../core/errors.ts';
import { ControlMessages } from './control-messages.ts';
import { explainClientError, type ShellClient, Unreachable } from './shell-client.ts';

export type OutputStream = 'stdout' | 'stderr';

export interface RemoteScript {
  /** For a POSIX shell. It must `say end` with how it went, or the host counts as lost. */
  script: string;
  onOutput: (bytes: Buffer, stream: OutputStream) => void;
  /** The script has begun, and reads all that is written from now on. */
  onBegin: (input: Writable, resetTimeout: () => void) => void;
  /** The script has said `pid` with this number. */
  onPid?: (pid: number) => void;
  timeoutSeconds: number;
  /** Drops the connection. */
  signal?: AbortSignal;
}

const MAX_CLIENT_OUTPUT = 4096;

/**
 * Runs a script on a host, and gives what followed its `end`. The script travels as the shell's
 * input, so no limit on a command's length applies, nor a login shell's rules of quoting.
 */
export async function runScript(link: ShellClient, remoteScript: RemoteScript): Promise<string> {
  const { script, onOutput, onBegin, timeoutSeconds, signal } = remoteScript;
  // In a group of its own, so that Ctrl-C leaves it to the agent to end the remote program.
  const client = spawn(link.file, link.args, { env: link.env, detached: true, windowsHide: true });
  const messages = new ControlMessages();
  const begun = new Set<OutputStream>();
  let clientOutput = '';
  let ending: string | undefined;
  let silentSeconds = 0;
  const resetTimeout = (): void => {
    silentSeconds = 0;
  };

  for (const stream of ['stdout', 'stderr'] as const) {
    const onMessage = (message: string): void => {
      if (message.startsWith('end ')) ending ??= message.slice('end '.length);
      if (message.startsWith('pid ')) remoteScript.onPid?.(Number(message.slice('pid '.length)));
      if (message !== 'begin') return;
      begun.add(stream);
      if (stream === 'stdout') onBegin(client.stdin, resetTimeout);
    };
    // What comes before is the client's own, or a greeting of the login shell's.
    const onText = (text: string): void => {
      if (begun.has(stream)) onOutput(Buffer.from(text, 'latin1'), stream);
      else clientOutput = (clientOutput + text).slice(-MAX_CLIENT_OUTPUT);
    };
    const output = client[stream].setEncoding('latin1');
    output.on('data', messages.reader(onMessage, onText)).on('data', () => {
      resetTimeout();
      // A flood of output would otherwise keep timers and heartbeats from their turn.
      output.pause();
      setImmediate(() => output.resume());
    });
  }

  const hangUp = (): void => {
    client.kill('SIGKILL');
    for (const stream of client.stdio) stream?.destroy();
  };
  // Counts ticks and not the clock, so that an agent which was itself suspended doesn't blame the host.
  const clock = setInterval(() => ++silentSeconds > timeoutSeconds && hangUp(), 1000);
  signal?.addEventListener('abort', hangUp);
  // A write to a client that has ended fails, and the missing `end` tells of that.
  client.stdin.on('error', () => {});
  // The shell reads to the brace before it runs anything, so half a script does nothing.
  client.stdin.write(`{ ${messages.definition}; say begin >&2; say begin\n${script}\n}; exit\n`);
  try {
    await once(client, 'close');
  } catch (error) {
    throw new InputError(`Could not start ${link.file}. Is it installed? (${messageOf(error)})`);
  } finally {
    clearInterval(clock);
    signal?.removeEventListener('abort', hangUp);
    hangUp();
  }
  signal?.throwIfAborted();
  if (ending !== undefined) return ending;
  if (silentSeconds > timeoutSeconds) {
    throw new Unreachable(`it has not answered for ${timeoutSeconds} s`);
  }
  if (begun.size > 0) throw new Unreachable('the connection to it was lost');
  throw explainClientError(link, clientOutput);
}
