import { lstatSync, readFileSync } from 'node:fs';

/**
 * Null unless it is there, since an untrusted build may have left a link, a pipe or an endless file.
 * A build has 1,700 shaders, and handing each call to a thread would cost more than the reading.
 */
export function readPlainFile(file: string, maxBytes: number): Buffer | null {
  try {
    const entry = lstatSync(file);
    return entry.isFile() && entry.size <= maxBytes ? readFileSync(file) : null;
  } catch {
    return null;
  }
}
