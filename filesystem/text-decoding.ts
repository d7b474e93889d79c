import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

const LONGEST_MARK = 3;

/** UTF-8, unless a byte order mark says otherwise. Windows PowerShell's `>` writes UTF-16. */
export function encodingOf(start: Uint8Array): string {
  return getBOMEncoding(start) ?? 'utf-8';
}

/** The text of a file that a user saved, without its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** The same for a file of any size, a piece at a time. */
export async function* decodeTextStream(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let start = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const piece of pieces) {
    if (decoder) {
      yield decoder.decode(piece, { stream: true });
      continue;
    }
    start = Buffer.concat([start, piece]);
    if (start.length < LONGEST_MARK) continue;
    decoder = new TextDecoder(encodingOf(start));
    yield decoder.decode(start, { stream: true });
  }
  yield decoder ? decoder.decode() : decodeText(start);
}
