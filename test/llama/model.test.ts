import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { tinyModel } from '../../core/ggml/tiny-models.ts';
import adreno from '../../core/twins/shipped/adreno-750.json' with { type: 'json' };
import { NO_DRIVER } from '../support/lavapipe.ts';
import { compareModels, installLlama } from '../support/llama.ts';
import { scratchFolder } from '../support/vklab.ts';

beforeAll(installLlama);

async function judge(args, setup?) {
  const { stdout, stderr, exitCode } = await compareModels(['--json', ...args], setup);
  expect(stdout, stderr).not.toBe('');
  return { exitCode, ...JSON.parse(stdout) };
}

test('every check passes on lavapipe', async () => {
  const result = await judge([], { settings: { ngl: 'all' } });
  expect(result).toMatchObject({ exitCode: 0, counts: { passed: 4 }, changes: [], leftOut: [] });
  expect(result.device.name).toMatch(/^llvmpipe/);
});

test('a model is split over lavapipe, shown twice', async () => {
  const env = { GGML_VK_VISIBLE_DEVICES: '0,0' };
  const result = await judge(['-o', 'SMOKE'], { settings: { ngl: 'all', gpus: 'all' }, env });
  expect(result).toMatchObject({
    exitCode: 0,
    counts: { passed: 1 },
    leftOut: [{ cases: 3, reason: expect.stringContaining('selection') }],
  });
});

test('with the driver hidden nothing is judged', async () => {
  const result = await judge([], { env: NO_DRIVER });
  expect(result).toMatchObject({ exitCode: 3, reason: expect.stringMatching(/found no GPU/) });
});

test('a GGUF that is cut off is named, and not blamed', async () => {
  const file = join(await scratchFolder(), 'cut.gguf');
  await writeFile(file, Buffer.concat(tinyModel('tiny-dense-f32')).subarray(0, 100_000));
  const reason = expect.stringMatching(/^cut.gguf could not be loaded.* is cut off/);
  expect(await judge(['--model', file])).toMatchObject({ exitCode: 3, reason });
});

test('a model that is too large for the device is named, and not blamed', async () => {
  const twin = join(await scratchFolder(), 'small.json');
  await writeFile(
    twin,
    JSON.stringify({ ...adreno, vklab: { heaps: [{ bytes: 2 ** 20, deviceLocal: true }] } }),
  );
  const result = await judge(['--twin', twin], { settings: { ngl: 'all' } });
  const reason = expect.stringMatching(/^tiny-dense-f32 is too large for the device/);
  expect(result).toMatchObject({ exitCode: 3, reason });
});
