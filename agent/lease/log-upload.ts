import { setTimeout as delay } from 'node:timers/promises';
import { MAX_LOG_BYTES, MAX_LOG_CHUNK_BYTES } from '../../core/api/lease.ts';

/** JSON spends up to six bytes on one, and a chunk must fit even then. */
const CHUNK_BYTES = MAX_LOG_CHUNK_BYTES / 8;
const BATCH_MS = 500;

export interface LogLimits {
  /** What may wait in memory for a lab that is slow or away. */
  backlogBytes: number;
  totalBytes: number;
}

// The total leaves room for the last line that fits and the note after it.
const LIMITS: LogLimits = { backlogBytes: 16 * 2 ** 20, totalBytes: MAX_LOG_BYTES - CHUNK_BYTES };

interface Uploading {
  put: (chunk: number, text: string) => Promise<void>;
  onFailure: (reason: unknown) => void;
}

/** Sends a task's log in numbered batches, in order. Writing never waits, and says what it drops. */
export class LogUpload {
  readonly #uploading: Uploading;
  readonly #limits: LogLimits;
  readonly #finishing = new AbortController();
  readonly #sending: Promise<void>;
  readonly #backlog: { text: string; bytes: number }[] = [];
  #backlogBytes = 0;
  #totalBytes = 0;
  #dropped = 0;

  constructor(uploading: Uploading, limits = LIMITS) {
    this.#uploading = uploading;
    this.#limits = limits;
    this.#sending = this.#send().catch(uploading.onFailure);
  }

  write(line: string): void {
    const { backlogBytes, totalBytes } = this.#limits;
    if (this.#backlogBytes >= backlogBytes || this.#totalBytes >= totalBytes) {
      this.#dropped += 1;
      return;
    }
    this.#noteDropped();
    this.#append(line);
  }

  /** Sends what is left. It never rejects. */
  finish(): Promise<void> {
    this.#noteDropped();
    this.#finishing.abort();
    return this.#sending;
  }

  #noteDropped(): void {
    if (this.#dropped === 0) return;
    this.#append(`vklab: ${this.#dropped} lines are left out here, as there was no room for them`);
    this.#dropped = 0;
  }

  #append(line: string): void {
    // A character takes up to three bytes, and a line must fit a chunk of its own.
    const text = `${line.slice(0, CHUNK_BYTES / 4)}\n`;
    const bytes = Buffer.byteLength(text);
    const last = this.#backlog.at(-1);
    if (last && last.bytes + bytes <= CHUNK_BYTES) {
      last.text += text;
      last.bytes += bytes;
    } else {
      this.#backlog.push({ text, bytes });
    }
    this.#backlogBytes += bytes;
    this.#totalBytes += bytes;
  }

  async #send(): Promise<void> {
    const { signal } = this.#finishing;
    let chunk = 0;
    while (!signal.aborted || this.#backlog.length > 0) {
      if (this.#backlog.length <= 1) await delay(BATCH_MS, undefined, { signal }).catch(() => {});
      const batch = this.#backlog.shift();
      if (!batch) continue;
      await this.#uploading.put(chunk++, batch.text);
      this.#backlogBytes -= batch.bytes;
    }
  }
}
