import stripAnsi from 'strip-ansi';
import { labelFailureLines } from '../../core/diagnosis/failure-lines.ts';
import type { LogQuery, LogWindow } from '../../core/protocol/log.ts';
import type { FileStore } from '../files/file-store.ts';
import type { Attempt } from './generated/client.ts';
import { linesOf, logKey, REMOVED_NOTICE } from './logs.ts';

const NEWLINE = 0x0a;
/** Longer than any line that an agent sends. */
const LONGEST_LINE_BYTES = 2 ** 17;
const SEARCH_BYTES = 2 ** 20;

export type StoredLog = Pick<Attempt, 'id' | 'logBytes' | 'logRemoved' | 'ending'>;

async function readBytes(
  files: FileStore,
  log: StoredLog,
  from: number,
  to: number,
): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const piece of files.readRange(logKey(log), from, Math.min(to, log.logBytes))) {
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** Costs the same wherever it lies, and however long the log is. */
export async function readWindow(
  files: FileStore,
  log: StoredLog,
  query: LogQuery,
): Promise<LogWindow> {
  const size = log.logBytes;
  const { start, end } = spanOf(query, size);
  const bytes = await readBytes(files, log, start, end);
  // An edge that the caller named stays, so that windows join with no gap.
  const cutsStart = start > 0 && query.from === undefined;
  const cutsEnd = end < size && (query.from !== undefined || query.before === undefined);
  const first = cutsStart ? bytes.subarray(0, -1).indexOf(NEWLINE) + 1 : 0;
  const lastBreak = bytes.lastIndexOf(NEWLINE) + 1;
  const last = cutsEnd && lastBreak > first ? lastBreak : bytes.length;
  const shown = log.logRemoved ? Buffer.from(REMOVED_NOTICE) : bytes.subarray(first, last);
  const lines = labelFailureLines(linesOf(shown, start + first));
  return { lines, from: start + first, to: start + last, size, live: log.ending === null };
}

function spanOf(query: LogQuery, size: number): { start: number; end: number } {
  const { from, before, around, bytes } = query;
  if (from !== undefined) return { start: Math.min(from, size), end: Math.min(from + bytes, size) };
  const wanted = before ?? (around === undefined ? size : around + Math.floor(bytes / 2));
  const end = Math.min(wanted, size);
  return { start: Math.max(end - bytes, 0), end };
}

/** Where the first line begins, at or after `from`, that holds the text as a page shows it. */
export async function findLine(
  files: FileStore,
  log: StoredLog,
  text: string,
  from = 0,
): Promise<number | null> {
  for (let start = from; start < log.logBytes; ) {
    const bytes = await readBytes(files, log, start, start + SEARCH_BYTES);
    const block = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1 || bytes.length);
    if (block.length === 0) break;
    if (stripAnsi(block.toString()).includes(text)) {
      const line = linesOf(block, start).find((each) => each.text.includes(text));
      if (line) return line.offset;
    }
    start += block.length;
  }
  return null;
}

/** As `findLine`, and many times quicker, for text that no colour code interrupts. */
export async function findUncolouredLine(
  files: FileStore,
  log: StoredLog,
  text: string,
): Promise<number | null> {
  const pieces = files.readRange(logKey(log), 0, log.logBytes);
  const index = await indexAmong(pieces, Buffer.from(text));
  if (index === null) return null;
  const earliest = Math.max(index - LONGEST_LINE_BYTES, 0);
  const leading = await readBytes(files, log, earliest, index);
  return earliest + leading.lastIndexOf(NEWLINE) + 1;
}

/** Joins only the seams between the pieces, since copying them all takes as long as the search. */
async function indexAmong(pieces: AsyncIterable<Buffer>, wanted: Buffer): Promise<number | null> {
  let passed = 0;
  let tail = Buffer.alloc(0);
  for await (const piece of pieces) {
    const inSeam = Buffer.concat([tail, piece.subarray(0, wanted.length)]).indexOf(wanted);
    if (inSeam >= 0) return passed - tail.length + inSeam;
    const inPiece = piece.indexOf(wanted);
    if (inPiece >= 0) return passed + inPiece;
    passed += piece.length;
    tail = Buffer.concat([tail, piece.subarray(-wanted.length)]).subarray(-wanted.length);
  }
  return null;
}
