import type { Readable } from 'node:stream';

export interface StoredFile {
  bytes: number;
  writtenAt: Date;
}

/**
 * Where a lab keeps what is too large for its database: a folder, or a bucket that replicas share.
 * A key is `FOLDER/NAME`. A file is either put and got whole, or written and read in ranges.
 */
export interface FileStore {
  /** Stores all of the content, or nothing when it fails. */
  put(key: string, content: AsyncIterable<Uint8Array>): Promise<void>;
  /** Null when there is no such file. */
  get(key: string): Promise<Readable | null>;
  /** A folder's whole files by name. Those that a killed process left unfinished may be among them. */
  list(folder: string): Promise<Map<string, StoredFile>>;

  /** Writes at or before a file's end. What lies beyond the bytes stays. */
  writeRange(key: string, offset: number, bytes: Buffer): Promise<void>;
  /** From `from` up to `to`, all of which must have been written. */
  readRange(key: string, from: number, to: number): AsyncIterable<Buffer>;

  /** For either kind of file, and for one that is not there. */
  remove(key: string): Promise<void>;
  /** Throws when the store can't be used just now. */
  check(): Promise<void>;
}
