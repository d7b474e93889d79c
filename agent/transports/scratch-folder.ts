import { constants } from 'node:fs';
import { open, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';

/** A folder on a device's host that programs may write to. It holds no folders. */
export interface ScratchFolder {
  /** As those programs see it. */
  readonly path: string;
  /** Adds a file, and gives its path as they see it. */
  write(name: string, text: string): Promise<string>;
  /** Up to `length` bytes. There are none past the end, or where no plain file has that name. */
  read(name: string, offset: number, length: number): Promise<Uint8Array>;
  remove(): Promise<void>;
}

/** Tested code may have put a link or a pipe in a file's place. */
const READ_PLAIN_FILE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** A scratch folder of this machine's. */
export async function scratchIn(
  parent: string,
  remove: (path: string) => Promise<void>,
): Promise<ScratchFolder> {
  const path = await makeTemporaryFolder('scratch', parent);
  return {
    path,
    async write(name, text) {
      await writeFile(join(path, name), text, { flag: 'wx' });
      return join(path, name);
    },
    async read(name, offset, length) {
      const file = await open(join(path, name), READ_PLAIN_FILE).catch(() => null);
      try {
        const stats = await file?.stat();
        if (!file || !stats?.isFile() || stats.size <= offset) return new Uint8Array();
        const buffer = new Uint8Array(Math.min(length, stats.size - offset));
        const { bytesRead } = await file.read(buffer, 0, buffer.length, offset);
        return buffer.subarray(0, bytesRead);
      } finally {
        await file?.close();
      }
    },
    remove: () => remove(path),
  };
}
