import { randomUUID } from 'node:crypto';
import { constants, createReadStream, createWriteStream } from 'node:fs';
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { FileStore, StoredFile } from './file-store.ts';

/** A key is a path in the data folder. */
export class FolderStore implements FileStore {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async put(key: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    const file = await this.#prepare(key);
    const incoming = join(dirname(file), `incoming-${randomUUID()}`);
    // Made first, or a content that fails at once could be cleaned up before its file appears.
    await writeFile(incoming, '');
    try {
      await pipeline(content, createWriteStream(incoming, { flags: 'r+', flush: true }));
      await rename(incoming, file);
    } finally {
      await rm(incoming, { force: true });
    }
  }

  async get(key: string): Promise<Readable | null> {
    const file = await open(join(this.#root, key)).catch(nullIfAbsent);
    return file?.createReadStream() ?? null;
  }

  async list(folder: string): Promise<Map<string, StoredFile>> {
    const entries = new Map<string, StoredFile>();
    for (const name of (await readdir(join(this.#root, folder)).catch(nullIfAbsent)) ?? []) {
      const found = await stat(join(this.#root, folder, name)).catch(nullIfAbsent);
      if (found) entries.set(name, { bytes: found.size, writtenAt: found.mtime });
    }
    return entries;
  }

  async writeRange(key: string, offset: number, bytes: Buffer): Promise<void> {
    const file = await open(await this.#prepare(key), constants.O_WRONLY | constants.O_CREAT);
    await pipeline([bytes], file.createWriteStream({ start: offset }));
  }

  async *readRange(key: string, from: number, to: number): AsyncGenerator<Buffer> {
    if (from >= to) return;
    const highWaterMark = Math.min(to - from, 2 ** 20);
    yield* createReadStream(join(this.#root, key), { start: from, end: to - 1, highWaterMark });
  }

  remove(key: string): Promise<void> {
    return rm(join(this.#root, key), { force: true });
  }

  async check(): Promise<void> {
    await stat(this.#root);
  }

  async #prepare(key: string): Promise<string> {
    const file = join(this.#root, key);
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    return file;
  }
}

export function nullIfAbsent(error: NodeJS.ErrnoException): null {
  if (error.code === 'ENOENT') return null;
  throw error;
}
