import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { LogUpload } from '../../../agent/lease/log-upload.ts';
import { MAX_LOG_CHUNK_BYTES } from '../../../core/api/lease.ts';

function upload(limits) {
  const chunks = [];
  const put = async (chunk, text) => {
    expect(chunk).toBe(chunks.length);
    chunks.push(text);
  };
  const onFailure = (error) => Promise.reject(error);
  return { log: new LogUpload({ put, onFailure }, limits), chunks };
}

test('every line arrives in order, in chunks that a lab takes', async () => {
  const line = fc
    .tuple(fc.constantFrom('a', '\u0001', '€', '"'), fc.nat(16_384))
    .map(([character, length]) => character.repeat(length));
  const property = fc.asyncProperty(
    fc.array(line, { maxLength: 200, size: 'max' }),
    async (lines) => {
      const { log, chunks } = upload();
      for (const text of lines) log.write(text);
      await log.finish();
      expect(chunks.join('') === lines.map((text) => `${text}\n`).join('')).toBe(true);
      for (const text of chunks) {
        expect(Buffer.byteLength(JSON.stringify({ text }))).toBeLessThan(MAX_LOG_CHUNK_BYTES);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 10 });
});

test('lines beyond the backlog are counted where they were left out', async () => {
  const { log, chunks } = upload({ backlogBytes: 8, totalBytes: 1000 });
  for (const line of ['one', 'two', 'three', 'four']) log.write(line);
  await vi.waitUntil(() => chunks.length > 0, { timeout: 60_000 });
  log.write('five');
  await log.finish();
  expect(chunks.join('')).toMatch(/^one\ntwo\nvklab: 2 lines are left out.*\nfive\n$/);
});

test('endless output stops at the cap', async () => {
  const { log, chunks } = upload({ backlogBytes: 1000, totalBytes: 8 });
  for (let line = 0; line < 1000; line += 1) log.write('abc');
  await log.finish();
  expect(chunks.join('')).toMatch(/^abc\nabc\nvklab: 998 lines are left out.*\n$/);
});
