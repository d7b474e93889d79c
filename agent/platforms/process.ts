import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { LabError, messageOf } from '../../core/errors.ts';
import { LineSplitter } from '../../core/line-splitter.ts';
import type { Variables } from '../../core/variables.ts';
import { ProcessTree } from './process-tree.ts';

export interface Invocation {
  file: string;
  args: string[];
  /** The whole environment: nothing is inherited. */
  env: Variables;
  cwd?: string;
  onLine: (line: string, stream: 'stdout' | 'stderr') => void;
  /** Told the length of all output, of which a line holds only so much. */
  onOutput?: (length: number) => void;
  onStart?: (pid: number) => void;
  /** Ends the process and all that it started. The call then resolves with how it ended. */
  signal: AbortSignal;
}

export interface ProcessExit {
  code: number | null;
  signal: string | null;
}

/** How long output may go on arriving after the process has ended. */
const DRAIN_MS = 500;

/** Runs a program to its end, and leaves none of its descendants behind. */
export async function runProcess(invocation: Invocation): Promise<ProcessExit> {
  const { file, args, env, cwd, onLine, onOutput, onStart, signal } = invocation;
  const tree = new ProcessTree(file, args, { env, cwd, marker: randomUUID() });
  const drained = Promise.all([
    readLines(tree.stdout, (line) => onLine(line, 'stdout')),
    readLines(tree.stderr, (line) => onLine(line, 'stderr')),
  ]);
  for (const stream of [tree.stdout, tree.stderr]) {
    stream.on('data', (text: string) => onOutput?.(text.length));
  }
  if (tree.pid !== undefined) onStart?.(tree.pid);
  const stop = (): void => void tree.stop();
  signal.addEventListener('abort', stop);
  if (signal.aborted) stop();
  try {
    const exit = await tree.ended;
    await tree.killRest();
    await Promise.race([drained, delay(DRAIN_MS, undefined, { ref: false })]);
    return exit;
  } catch (error) {
    throw new LabError(`Could not start ${file}: ${messageOf(error)}`);
  } finally {
    signal.removeEventListener('abort', stop);
    tree.stdout.destroy();
    tree.stderr.destroy();
    await drained;
  }
}

async function readLines(stream: Readable, onLine: (line: string) => void): Promise<void> {
  const lines = new LineSplitter(onLine);
  stream.setEncoding('utf8').on('data', (text: string) => {
    lines.push(text);
    // A flood of output would otherwise keep timers and heartbeats from their turn.
    stream.pause();
    setImmediate(() => stream.resume());
  });
  await once(stream, 'close');
  lines.end();
}

/** Runs a program on a host, and collects up to `maxLines` of each of its streams. */
export async function collectOutput(
  host: { run: typeof runProcess },
  invocation: Omit<Invocation, 'onLine' | 'env'> & { env?: Variables },
  maxLines = Infinity,
): Promise<ProcessExit & Record<'stdout' | 'stderr', string[]>> {
  const output = { stdout: [] as string[], stderr: [] as string[] };
  const exit = await host.run({
    ...invocation,
    env: invocation.env ?? {},
    onLine(line, stream) {
      if (output[stream].length < maxLines) output[stream].push(line);
    },
  });
  return { ...exit, ...output };
}
