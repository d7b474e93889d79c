import { beforeAll, describe, expect, test } from 'vitest';
import { compareModels, installLlama, LLAMA } from '../support/llama.ts';
import { scratchFolder } from '../support/vklab.ts';
import { plant, reportOf } from './staging.ts';

beforeAll(installLlama);

const inject = (fault: string) => ['--head-env', `VKLAB_LAYER_FAULTS=${fault}`];

test("Moore Threads MTT X300: its twin gives the incident's own message", async () => {
  const report = await reportOf(compareModels(['--twin', 'mtt-x300']), 3);
  expect(report).toContain('Shared memory size too small for matrix multiplication');
  expect(report).toMatch(/as twin mtt-x300/);
});

describe('Intel Arc 140V', () => {
  test('memory runs out only under some settings', async () => {
    // With one layer on the GPU, five allocations are all that it makes.
    const args = ['-o', 'SMOKE', ...inject('out-of-memory,from=6')];
    const report = await reportOf(compareModels(args, { settings: { ngl: '1,all' } }), 1);
    expect(report).toMatch(/Cases: 1 passed, 1 /);
    expect(report).toMatch(/SMOKE\(.*ngl=all.*\n.*ran out of memory/);
  });

  test('free memory wraps around, and the output decays after some requests', async () => {
    const args = ['-o', 'MEMORY,SERVER', ...(await plant('arc-140v'))];
    const report = await reportOf(compareModels(args), 1);
    expect(report).toMatch(/MEMORY\(.*\n.*more free memory than it has.*\n.*17592186043963/);
    expect(report).toMatch(/SERVER\(.*\n.*The output decays at request 7 of 12/);
  });

  test('the device is lost under load', async () => {
    const args = ['-o', 'SERVER', ...inject('device-lost,nth=30')];
    const report = await reportOf(compareModels(args), 1);
    expect(report).toMatch(/The device was lost .* It had answered [1-9] of 12 requests/);
  });
});

describe('Adreno 750', () => {
  test('the first generation crashes in the compiler, and not on the control', async () => {
    const saved = ['--save-shaders', await scratchFolder()];
    const args = ['-o', 'SMOKE', ...inject('compile-crash,nth=2'), '--control', LLAMA, ...saved];
    const report = await reportOf(compareModels(args), 1);
    expect(report).toMatch(
      /crashed in the driver while compiling .*\([0-9a-f]{16}\), constants? \d/,
    );
    expect(report).toContain('The control, Vulkan0, passes it');
  });

  test('a head that falls back to the CPU does not pass', async () => {
    const report = await reportOf(compareModels(['--head-env', 'GGML_DISABLE_VULKAN=1']), 3);
    expect(report).toMatch(/^Unjudged: .*found no GPU/);
  });
});

describe('a wrong output', () => {
  const options = { settings: { ngl: 2, ubatch: 64 } };
  const planted = (fault: string) =>
    plant('wrong-graph', `-I${LLAMA}/include`, `-DFAULT="${fault}"`);

  test('names the nodes whose fusion is wrong', async () => {
    const args = ['-o', 'OUTPUT', ...(await planted('fusion'))];
    expect(await reportOf(compareModels(args, options), 1)).toContain(
      'wrong if the backend fuses RMS_NORM (norm-1) and MUL (ffn_norm-1).',
    );
  });

  test.each([
    ['node', /first node that differs from the CPU is SWIGLU \(ffn_swiglu-1\), of f32\[256,/],
    ['order', /SWIGLU \(ffn_swiglu-1\) runs before its source, MUL_MAT \(ffn_(up|gate)-1\)/],
  ])('on both sides names the wrong %s', async (fault, sentence) => {
    const [, preload] = await planted(fault);
    const { stdout } = await compareModels(['-o', 'OUTPUT', '--env', preload], options);
    expect(stdout).toMatch(sentence);
  });
});
