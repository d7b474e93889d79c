import { createWriteStream, existsSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../../core/errors.ts';
import { count } from '../../core/text-format.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { sha256Of } from '../../filesystem/checksum.ts';
import { touch } from './lru-folders.ts';

/** Its message follows "The model's" or "The archive's". */
export class WrongChecksum extends Error {}

/** A file gets its name only once it is whole and checked, so one that is there can be trusted. */
export async function downloadOnce(
  url: string,
  { file, sha256, mayDownload = true }: { file: string; sha256: string; mayDownload?: boolean },
  signal: AbortSignal,
): Promise<string> {
  if (existsSync(file)) {
    await touch(file);
    return file;
  }
  if (!mayDownload) throw new Error("this machine's owner has turned `downloads.models` off");
  await makeAtomically(file, async (partial) => {
    await pipeline(bodyOf(url, signal), createWriteStream(partial, { flush: true }), { signal });
    await checksumOf(partial, sha256, signal);
  });
  return file;
}

async function* bodyOf(url: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const response = await fetch(url, { signal });
  if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
  let bytes = 0;
  try {
    for await (const chunk of response.body) {
      bytes += chunk.length;
      yield chunk;
    }
  } catch (error) {
    throw new Error(`its download was cut off after ${count(bytes, 'byte')} (${causeOf(error)})`);
  }
}

/** A file's SHA-256, which must be the expected one if there is one. */
export async function checksumOf(
  file: string,
  expected: string | undefined,
  signal: AbortSignal,
): Promise<string> {
  const found = await sha256Of(file, signal);
  if (found === (expected ?? found)) return found;
  throw new WrongChecksum(`SHA-256 is ${found}, not ${expected}`);
}

/** `fetch` gives every failure the same message, and the real one as its cause. */
export function causeOf(error: unknown): string {
  return messageOf(error instanceof Error ? (error.cause ?? error) : error);
}
