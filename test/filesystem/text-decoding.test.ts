import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { decodeText, decodeTextStream } from '../../filesystem/text-decoding.ts';
import { utf16 } from '../support/utf16.ts';

const TEXT = '🥲 Getötet\r\n段错误';

async function* byteByByte(bytes) {
  for (const byte of bytes) yield Uint8Array.of(byte);
}

it.each([
  ['UTF-8', Buffer.from(TEXT), TEXT],
  ['UTF-8 with a mark', Buffer.from(`\uFEFF${TEXT}`), TEXT],
  ['UTF-16', utf16(TEXT), TEXT],
  ['big-endian UTF-16', utf16(TEXT).swap16(), TEXT],
  ['UTF-16 that is cut in a character', utf16('ab').subarray(0, -1), 'a\uFFFD'],
  ['one byte', Buffer.from('a'), 'a'],
  ['nothing', Buffer.alloc(0), ''],
])('decodes %s, whole or in pieces', async (_, bytes, expected) => {
  expect(decodeText(bytes)).toBe(expected);
  expect(await text(decodeTextStream(byteByByte(bytes)))).toBe(expected);
});
