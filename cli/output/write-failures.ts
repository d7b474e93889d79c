import { fstatSync, writeFileSync } from 'node:fs';
import { messageOf } from '../../core/errors.ts';
import { EXIT_CODES } from '../exit-codes.ts';

const VERDICTS: Record<string, string> = {
  [EXIT_CODES.pass]: ' The verdict was a pass.',
  [EXIT_CODES.regression]: ' The verdict was a regression or failure.',
};

const STDOUT = 'to stdout';

/** The places that this process has failed to write. */
const failed = new Set<string>();

/** Says so once for each place. The command carries on, and ends as a fault of the lab. */
export function reportWriteFailure(place: string, error: unknown): void {
  if (failed.has(place)) return;
  failed.add(place);
  // A command sets its exit code just after it has printed its report.
  process.nextTick(() => {
    const verdict = place === STDOUT ? (VERDICTS[String(process.exitCode)] ?? '') : '';
    console.error(`vklab: Can't write ${place}: ${messageOf(error)}.${verdict}`);
  });
}

/**
 * Writes all of each text or calls `onFailure`, and never throws. Every write is tried, so a log
 * goes on when the disk has room again. It then starts a new line, since the last may be cut short.
 */
export function fileWriter(
  descriptor: number,
  onFailure: (error: unknown) => void,
): (text: string | Uint8Array) => void {
  let isCutShort = false;
  return (text) => {
    try {
      if (isCutShort) writeFileSync(descriptor, '\n');
      writeFileSync(descriptor, text);
      isCutShort = false;
    } catch (error) {
      isCutShort = true;
      onFailure(error);
    }
  };
}

/** Keeps a failed write from ending the process, and from passing for a success or a regression. */
export function handleWriteFailures(): void {
  handleFailuresOf(process.stdout, (error) => {
    // A reader that has seen enough, such as `head`, is no error.
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') reportWriteFailure(STDOUT, error);
  });
  // It has only progress and logs, and there is nowhere left to complain.
  handleFailuresOf(process.stderr, () => {});
  // A write beyond `ulimit -f` then fails as any other does. Libraries would make the signal fatal.
  process.on('SIGXFSZ', () => {});
  process.on('exit', () => {
    if (failed.size > 0) process.exitCode = EXIT_CODES.unjudged;
  });
}

function handleFailuresOf(
  stream: NodeJS.WriteStream & { fd: number },
  onFailure: (error: unknown) => void,
): void {
  stream.on('error', onFailure);
  // Windows can't tell what some kinds of standard output are.
  if (process.platform === 'win32' || !fstatSync(stream.fd).isFile()) return;
  // Node's own stream takes it for a success when a filling disk accepts only a part of a text.
  const write = fileWriter(stream.fd, onFailure);
  stream._write = (chunk: Uint8Array, _encoding, done) => {
    write(chunk);
    done();
  };
}
