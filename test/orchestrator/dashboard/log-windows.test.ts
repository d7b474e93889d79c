import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FolderStore } from '../../../orchestrator/files/folder-store.ts';
import {
  findLine,
  findUncolouredLine,
  readWindow,
} from '../../../orchestrator/store/log-reading.ts';
import { logKey } from '../../../orchestrator/store/logs.ts';
import { scratchFolder } from '../../support/vklab.ts';

async function logOf(files, text) {
  const log = { id: 'log', logBytes: Buffer.byteLength(text), logRemoved: false, ending: null };
  await files.writeRange(logKey(log), 0, Buffer.from(text));
  return log;
}

async function readForwards(files, log, bytes) {
  const windows = [await readWindow(files, log, { from: 0, bytes })];
  while (windows.at(-1).to < log.logBytes) {
    windows.push(await readWindow(files, log, { from: windows.at(-1).to, bytes }));
  }
  return windows.flatMap(({ lines }) => lines.map(({ text }) => text));
}

async function readBackwards(files, log, bytes) {
  const windows = [await readWindow(files, log, { bytes })];
  while (windows[0].from > 0) {
    windows.unshift(await readWindow(files, log, { before: windows[0].from, bytes }));
  }
  return windows.flatMap(({ lines }) => lines.map(({ text }) => text));
}

test('windows join up to the whole log in either direction, with its lines whole', async () => {
  const files = new FolderStore(await scratchFolder());
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '€', '<'), maxLength: 12 });
  const ending = fc.constantFrom('\n', '\r\n');
  const property = fc.asyncProperty(
    fc.array(line, { size: 'medium' }),
    ending,
    async (lines, end) => {
      const log = await logOf(files, lines.map((text) => text + end).join(''));
      expect(await readForwards(files, log, 40)).toEqual(lines);
      expect(await readBackwards(files, log, 40)).toEqual(lines);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a line that is longer than the window comes in pieces, and none is lost', async () => {
  const files = new FolderStore(await scratchFolder());
  const log = await logOf(files, `a\n${'b'.repeat(100)}\nc`);
  for (const read of [readForwards, readBackwards]) {
    expect((await read(files, log, 30)).join('')).toBe(`a${'b'.repeat(100)}c`);
  }
  expect(await readWindow(files, log, { from: 1e9, bytes: 30 })).toMatchObject({ lines: [] });
});

test('a search finds the start of the line, even across the blocks that it reads', async () => {
  const files = new FolderStore(await scratchFolder());
  const before = 'x\n'.repeat(2 ** 21 - 3);
  const log = await logOf(files, `${before}a needle\nneedle\n`);
  expect(await findLine(files, log, 'needle')).toBe(before.length);
  expect(await findUncolouredLine(files, log, 'needle')).toBe(before.length);
  expect(await findLine(files, log, 'needle', before.length + 9)).toBe(before.length + 9);
  expect(await findLine(files, log, '.*')).toBeNull();
});

test('a search reads a line as the page shows it, without its colour codes', async () => {
  const files = new FolderStore(await scratchFolder());
  const first = '  ADD(é): \x1b[1;32mOK\x1b[0m\n';
  const log = await logOf(files, `${first}  MUL(é): \x1b[1;31mFAIL\x1b[0m`);
  expect(await findLine(files, log, 'é): FAIL')).toBe(Buffer.byteLength(first));
  expect(await findLine(files, log, '32m')).toBeNull();
});
