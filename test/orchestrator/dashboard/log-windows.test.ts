import { writeFile } from 'node:fs/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findLine, readWindow } from '../../../orchestrator/store/log-reading.ts';
import { fileOf } from '../../../orchestrator/store/logs.ts';
import { scratchFolder } from '../../support/vklab.ts';

async function logOf(folder, text) {
  const log = { id: 'log', logBytes: Buffer.byteLength(text), logRemoved: false, ending: null };
  await writeFile(fileOf(folder, log), text);
  return log;
}

async function readForwards(folder, log, bytes) {
  const windows = [await readWindow(folder, log, { from: 0, bytes })];
  while (windows.at(-1).to < log.logBytes) {
    windows.push(await readWindow(folder, log, { from: windows.at(-1).to, bytes }));
  }
  return windows.flatMap(({ lines }) => lines.map(({ text }) => text));
}

async function readBackwards(folder, log, bytes) {
  const windows = [await readWindow(folder, log, { bytes })];
  while (windows[0].from > 0) {
    windows.unshift(await readWindow(folder, log, { before: windows[0].from, bytes }));
  }
  return windows.flatMap(({ lines }) => lines.map(({ text }) => text));
}

test('windows join up to the whole log in either direction, with its lines whole', async () => {
  const folder = await scratchFolder();
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '€', '<'), maxLength: 12 });
  const ending = fc.constantFrom('\n', '\r\n');
  const property = fc.asyncProperty(
    fc.array(line, { size: 'medium' }),
    ending,
    async (lines, end) => {
      const log = await logOf(folder, lines.map((text) => text + end).join(''));
      expect(await readForwards(folder, log, 40)).toEqual(lines);
      expect(await readBackwards(folder, log, 40)).toEqual(lines);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('a line that is longer than the window comes in pieces, and none is lost', async () => {
  const folder = await scratchFolder();
  const log = await logOf(folder, `a\n${'b'.repeat(100)}\nc`);
  for (const read of [readForwards, readBackwards]) {
    expect((await read(folder, log, 30)).join('')).toBe(`a${'b'.repeat(100)}c`);
  }
  expect(await readWindow(folder, log, { from: 1e9, bytes: 30 })).toMatchObject({ lines: [] });
});

test('a search finds the start of the line, even across the blocks that it reads', async () => {
  const folder = await scratchFolder();
  const before = 'x\n'.repeat(2 ** 21 - 3);
  const log = await logOf(folder, `${before}a needle\nneedle\n`);
  expect(await findLine(folder, log, 'needle')).toBe(before.length);
  expect(await findLine(folder, log, 'needle', before.length + 9)).toBe(before.length + 9);
  expect(await findLine(folder, log, '.*')).toBeNull();
});
