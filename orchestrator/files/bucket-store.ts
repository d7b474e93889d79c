import { randomUUID } from 'node:crypto';
import { open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { LabError } from '../../core/errors.ts';
import { StoreOutage } from '../refusal.ts';
import type { Bucket } from './bucket.ts';
import type { FileStore, StoredFile } from './file-store.ts';

/**
 * S3 can't append, so a file that is written in ranges is the objects `KEY/0`, `KEY/1` and so on,
 * each of this size but the last. A write replaces the blocks that it touches, and a read needs no
 * index. Stored logs depend on this number.
 */
export const BLOCK_BYTES = 256 * 2 ** 10;
const REQUESTS_AT_ONCE = 8;

/** A key is an object's, or the prefix of a file's blocks. */
export class BucketStore implements FileStore {
  readonly #bucket: Bucket;
  readonly #spoolFolder: string;

  constructor(bucket: Bucket, spoolFolder: string) {
    this.#bucket = bucket;
    this.#spoolFolder = spoolFolder;
  }

  /** S3 wants the length first, so the content waits on the disk. */
  async put(key: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    const name = join(this.#spoolFolder, `spool-${randomUUID()}`);
    const spool = await open(name, 'wx+', 0o600);
    try {
      // A file with no name can't be left behind.
      await rm(name);
      await writeFile(spool, content);
      const { size } = await spool.stat();
      const spooled = ReadableStream.from(spool.createReadStream({ start: 0 }));
      await this.#bucket.upload(key, spooled, size);
    } finally {
      await spool.close();
    }
  }

  async get(key: string): Promise<Readable | null> {
    const response = await this.#bucket.open(key);
    return response && Readable.from(response.body ?? [], { objectMode: false });
  }

  async list(folder: string): Promise<Map<string, StoredFile>> {
    const objects = await this.#bucket.list(`${folder}/`);
    return new Map([...objects].map(([key, entry]) => [key.slice(folder.length + 1), entry]));
  }

  async writeRange(key: string, offset: number, bytes: Buffer): Promise<void> {
    for (const { block, from, to } of partsOf(key, offset, offset + bytes.length)) {
      const old = await this.#bucket.read(block.key);
      const kept = old?.bytes ?? Buffer.alloc(0);
      const content = Buffer.alloc(Math.max(kept.length, to));
      kept.copy(content);
      bytes.copy(content, from, block.offset + from - offset);
      // A request that was given up on may still arrive, and must not undo those after it.
      if (!(await this.#bucket.replace(block.key, old, content))) {
        throw new StoreOutage('Two writes to a log met in the store. Try again.');
      }
    }
  }

  async *readRange(key: string, from: number, to: number): AsyncGenerator<Buffer> {
    const read = (part: Part): Promise<Buffer> => this.#readPart(part);
    yield* Readable.from(partsOf(key, from, to)).map(read, { concurrency: REQUESTS_AT_ONCE });
  }

  async remove(key: string): Promise<void> {
    const objects = [...(await this.#bucket.list(key)).keys()];
    const own = objects.filter((each) => each === key || each.startsWith(`${key}/`));
    const remove = (each: string): Promise<void> => this.#bucket.remove(each);
    await Readable.from(own).forEach(remove, { concurrency: REQUESTS_AT_ONCE });
  }

  async check(): Promise<void> {
    await this.#bucket.list('', 1);
  }

  async #readPart({ block, from, to }: Part): Promise<Buffer> {
    const found = await this.#bucket.read(block.key);
    if (found && found.bytes.length >= to) return found.bytes.subarray(from, to);
    throw new LabError(`The bucket has lost ${block.key}, or a part of it.`);
  }
}

/** A range within a block. */
interface Part {
  block: { key: string; offset: number };
  from: number;
  to: number;
}

function* partsOf(key: string, from: number, to: number): Generator<Part> {
  if (from >= to) return;
  for (let index = Math.floor(from / BLOCK_BYTES); index * BLOCK_BYTES < to; index++) {
    const offset = index * BLOCK_BYTES;
    const block = { key: `${key}/${index}`, offset };
    yield { block, from: Math.max(from - offset, 0), to: Math.min(to - offset, BLOCK_BYTES) };
  }
}
