import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { InputError, isDiskFull } from '../../core/errors.ts';
import { MAX_ARCHIVE_BYTES } from '../../core/protocol/build.ts';
import type { FileStore, StoredFile } from '../files/file-store.ts';
import { RequestRefusal } from '../refusal.ts';

export const BUNDLES_FOLDER = 'bundles';

export const tooLarge = (): RequestRefusal =>
  new RequestRefusal(413, `A bundle's archive is limited to ${MAX_ARCHIVE_BYTES / 2 ** 30} GiB.`);

const keyOf = (name: string): string => `${BUNDLES_FOLDER}/${name}`;

/** Keeps archives by their SHA-256. */
export class BundleStore {
  readonly #files: FileStore;

  constructor(files: FileStore) {
    this.#files = files;
  }

  /** Stores all of an archive or nothing, and gives its size. */
  async put(sha256: string, archive: Readable): Promise<number> {
    let bytes = 0;
    async function* checked(): AsyncGenerator<Buffer> {
      const hash = createHash('sha256');
      // The sender is to hear why it was refused, so its connection must outlive a failure here.
      for await (const chunk of archive.iterator({ destroyOnReturn: false })) {
        bytes += chunk.length;
        if (bytes > MAX_ARCHIVE_BYTES) throw tooLarge();
        hash.update(chunk);
        yield chunk;
      }
      if (hash.digest('hex') !== sha256) throw new InputError('The archive arrived damaged.');
    }
    try {
      await this.#files.put(keyOf(sha256), checked());
      return bytes;
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      throw new RequestRefusal(507, "The lab's disk is full, so it can't keep the bundle.");
    } finally {
      archive.resume();
    }
  }

  /** Null when there is no such archive. */
  get(sha256: string): Promise<Readable | null> {
    return this.#files.get(keyOf(sha256));
  }

  remove(name: string): Promise<void> {
    return this.#files.remove(keyOf(name));
  }

  /** Uploads that were cut short may be among them. */
  list(): Promise<Map<string, StoredFile>> {
    return this.#files.list(BUNDLES_FOLDER);
  }
}
