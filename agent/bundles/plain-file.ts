import { lstat, readFile } from 'node:fs/promises';

/** Null unless it is there, since an untrusted build may have left a link, a pipe or an endless file. */
export async function readPlainFile(file: string, maxBytes: number): Promise<Buffer | null> {
  const entry = await lstat(file).catch(() => null);
  return entry?.isFile() && entry.size <= maxBytes ? readFile(file).catch(() => null) : null;
}
