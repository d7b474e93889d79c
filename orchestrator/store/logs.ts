import stripAnsi from 'strip-ansi';
import { MAX_LOG_BYTES } from '../../core/api/lease.ts';
import type { LogLine } from '../../core/protocol/log.ts';
import type { FileStore } from '../files/file-store.ts';
import type { Transaction } from './database.ts';
import type { Attempt } from './generated/client.ts';
import { storeMarks } from './log-marks.ts';

const CUT_NOTICE = Buffer.from(`\n[vklab: the log was cut at ${MAX_LOG_BYTES / 2 ** 20} MiB]\n`);

export const REMOVED_NOTICE = '[vklab: this log was old, and has been removed]';

export const LOGS_FOLDER = 'logs';

export const logKey = ({ id }: { id: string }): string => `${LOGS_FOLDER}/${id}.log`;

/** The lines of a piece of a log that begins at `offset`. */
export function linesOf(bytes: Buffer, offset: number): LogLine[] {
  const lines: LogLine[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf('\n', start) + 1 || bytes.length;
    const text = stripAnsi(bytes.toString('utf8', start, end).trimEnd());
    lines.push({ offset: offset + start, text });
    start = end;
  }
  return lines;
}

/** Appends a chunk to the log of a locked attempt. A repeated chunk is dropped. */
export async function appendLog(
  tx: Transaction,
  files: FileStore,
  attempt: Pick<Attempt, 'id' | 'logBytes' | 'nextLogChunk'>,
  chunk: { number: number; text: string },
): Promise<void> {
  const room = MAX_LOG_BYTES - attempt.logBytes;
  if (chunk.number < attempt.nextLogChunk || room < 0) return;
  const text = Buffer.from(chunk.text);
  const bytes = text.length > room ? Buffer.concat([text.subarray(0, room), CUT_NOTICE]) : text;

  // The database says where the log ends: a crash can leave a chunk written but not counted.
  await files.writeRange(logKey(attempt), attempt.logBytes, bytes);
  await storeMarks(tx, attempt.id, linesOf(bytes, attempt.logBytes));
  await tx.attempt.updateMany({
    where: { id: attempt.id },
    data: { nextLogChunk: chunk.number + 1, logBytes: attempt.logBytes + bytes.length },
  });
}

/** The files go first, as only the rows tell a later pass which are left. */
export async function removeLogs(
  db: Transaction,
  files: FileStore,
  attempts: { id: string }[],
): Promise<void> {
  for (const attempt of attempts) await files.remove(logKey(attempt));
  const ids = { in: attempts.map(({ id }) => id) };
  await db.logMark.deleteMany({ where: { attemptId: ids } });
  await db.attempt.updateMany({ where: { id: ids }, data: { logBytes: 0, logRemoved: true } });
}

/** The logs of a task's attempts in turn, each followed by the reason if it was cut short. */
export async function* readLogs(files: FileStore, attempts: Attempt[]): AsyncGenerator<Buffer> {
  for (const attempt of attempts) {
    if (attempt.logRemoved) yield Buffer.from(`${REMOVED_NOTICE}\n`);
    yield* files.readRange(logKey(attempt), 0, attempt.logBytes);
    if (attempt.reason) yield Buffer.from(`[vklab: this attempt ended. ${attempt.reason}]\n`);
  }
}
