import { readFile } from 'node:fs/promises';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../../core/config/config.ts';
import { configJsonSchema } from '../../../core/config/json-schema.ts';
import { matchesSelector } from '../../../core/devices/selector.ts';
import { GEFORCE, HOST, LAVAPIPE } from '../../support/fleet.ts';

const validate = new Ajv({ allowUnionTypes: true }).compile(configJsonSchema());
const example = await readFile('examples/llama.cpp/vklab.yml', 'utf8');
const manual = await readFile('docs/reference/configuration.md', 'utf8');

/** What an editor would mark. */
function marksIn(text: string) {
  validate(parse(text, { merge: true }));
  return validate.errors ?? [];
}

describe('an editor and the lab', () => {
  test.each([
    ['an empty file', ''],
    ["llama.cpp's example", example],
    ["the manual's example", manual.split(/```(?:yaml)?/)[1]],
    ['empty sections and lists', 'build:\ntargets:\n  any:\nnightly: { variants: }'],
    ['words in any case', 'targets: { a: { device: { vendor: NVIDIA, os: macOS }, suites: Ops } }'],
    ['numbers as text', 'targets: { 3090: { device: { name: 3090 }, env: { A: 1, B: true } } }'],
    ['text as numbers and flags', 'ops: { budget: "900", allow-lost-support: yes }'],
    ['a line of arguments', 'build: { cmake-args: -DA=1 -DB=2 }'],
    ['a merge', 'targets: { a: &a { required: false }, b: { <<: *a, twin: ci/mali.json } }'],
    ['timings', 'timing: { fail-over: 5%, matrix: { prompt: 512, flash-attention: [on, off] } }'],
  ])('both take %s', (_, text) => {
    parseConfig(text);
    expect(marksIn(text)).toEqual([]);
  });

  test.each([
    'targts: {}',
    'targets: { a: { device: { vendr: amd } } }',
    'targets: { a: { device: { vendor: nvidea } } }',
    'targets: { a: { suites: [ops, speed] } }',
    'targets: { two words: {} }',
    'targets: [a]',
    'ops: { budget: soon }',
    'ops: { workers: 0 }',
    'ops: { skip: [{ ops: ADD }] }',
    'nightly: { timezone: [UTC] }',
  ])('both refuse %s', (text) => {
    expect(() => parseConfig(text)).toThrow('line 1');
    expect(marksIn(text)).not.toEqual([]);
  });
});

test("each machine of llama.cpp's workflows serves the targets that stand for its jobs", () => {
  const { targets } = parseConfig(example);
  const served = (device, host = {}) =>
    targets
      .filter((target) => matchesSelector(target.device, device, { ...HOST, ...host }))
      .map(({ name }) => name);
  const gpu = (vendorId: number, ...extensions: string[]) => ({ ...GEFORCE, vendorId, extensions });
  const [coopmat, coopmat2] = ['VK_KHR_cooperative_matrix', 'VK_NV_cooperative_matrix2'];

  expect(served(gpu(0x10de, coopmat))).toEqual(['nvidia-cm']);
  expect(served(gpu(0x10de, coopmat, coopmat2))).toEqual(['nvidia-cm', 'nvidia-cm2']);
  expect(served(gpu(0x106b), { os: 'darwin', arch: 'arm64' })).toEqual(['apple']);
  expect(served(gpu(0x8086))).toEqual(['intel-linux']);
  expect(served(gpu(0x8086), { os: 'win32' })).toEqual(['intel-windows']);
  expect(served(gpu(0x1002))).toEqual(['amd']);
  expect(served(LAVAPIPE)).toEqual(['llvmpipe']);
});
