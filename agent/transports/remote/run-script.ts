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
  onBegin: (input: Writable, stillThere: () => void) => void;
  /** The script has said `pid` with this number. */
  onPid?: (pid: number) => void;
  patienceSeconds: number;
  /** Drops the connection. */
  signal?: AbortSignal;
}

const MAX_COMPLAINT_LENGTH = 4096;

/**
 * Runs a script on a host, and gives what followed its `end`. The script travels as the shell's
 * input, where it meets no limit on commands, and no login shell with other rules of quoting.
 */
export async function runScript(link: ShellClient, session: RemoteScript): Promise<string> {
  const { script, onOutput, onBegin, patienceSeconds, signal } = session;
  // In a group of its own, so that Ctrl-C leaves it to the agent to end the remote program.
  const client = spawn(link.file, link.args, { env: link.env, detached: true, windowsHide: true });
  const words = new ControlMessages();
  const begun = new Set<OutputStream>();
  let complaint = '';
  let ending: string | undefined;
  let silentSeconds = 0;
  const stillThere = (): void => {
    silentSeconds = 0;
  };

  for (const stream of ['stdout', 'stderr'] as const) {
    const onWord = (word: string): void => {
      if (word.startsWith('end ')) ending ??= word.slice('end '.length);
      if (word.startsWith('pid ')) session.onPid?.(Number(word.slice('pid '.length)));
      if (word !== 'begin') return;
      begun.add(stream);
      if (stream === 'stdout') onBegin(client.stdin, stillThere);
    };
    // What comes before is the client's own, or a greeting of the login shell's.
    const onText = (text: string): void => {
      if (begun.has(stream)) onOutput(Buffer.from(text, 'latin1'), stream);
      else complaint = (complaint + text).slice(-MAX_COMPLAINT_LENGTH);
    };
    const output = client[stream].setEncoding('latin1');
    output.on('data', words.reader(onWord, onText)).on('data', () => {
      stillThere();
      // A flood of output would otherwise keep timers and heartbeats from their turn.
      output.pause();
      setImmediate(() => output.resume());
    });
  }

  const hangUp = (): void => {
    client.kill('SIGKILL');
    for (const stream of client.stdio) stream?.destroy();
  };
  // Ticks are counted, so that an agent which was itself held up doesn't blame the host.
  const clock = setInterval(() => ++silentSeconds > patienceSeconds && hangUp(), 1000);
  signal?.addEventListener('abort', hangUp);
  // A write to a client that has ended fails, and the missing `end` tells of that.
  client.stdin.on('error', () => {});
  // The shell reads to the brace before it runs anything, so half a script does nothing.
  client.stdin.write(`{ ${words.definition}; say begin >&2; say begin\n${script}\n}; exit\n`);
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
  if (silentSeconds > patienceSeconds) {
    throw new Unreachable(`it has not answered for ${patienceSeconds} s`);
  }
  if (begun.size > 0) throw new Unreachable('the connection to it was lost');
  throw explainClientError(link, complaint);
}
