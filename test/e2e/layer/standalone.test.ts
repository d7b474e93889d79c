import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { dataFolder } from '../../../cli/installation.ts';
import { findToolchain } from '../../../cli/machine/toolchain.ts';
import { BACKEND_SOURCE } from '../../support/mini-ggml.ts';
import { createTestLab, expectRefusal } from '../lab/test-lab.ts';

const { folder, repo, start } = await createTestLab();
// One build serves every test: variables turn these edits on.
await repo.edit({
  [BACKEND_SOURCE]: (text) =>
    text.replace(
      '    const size_t bytes = node.n * sizeof(float);',
      `if (const char* error = getenv("CPU_SCALE_ERROR"); error && node.op == GGML_OP_SCALE) {
        for (unsigned i = 0; i < node.n; ++i) d[i] = a[i] * node.x + node.y + node.y * atof(error);
        return;
      }
      $&`,
    ),
  'tests/test-backend-ops.cpp': (text) =>
    text.replace(
      '",scale=%f,bias=%f"',
      'getenv("NESTED") ? ",act=gelu(tanh),scale=%f,bias=%f" : $&',
    ),
});
const build = join(folder, 'build');
const { cmakeArgs } = await findToolchain(dataFolder(process.env));
await execa('cmake', ['-S', repo.folder, '-B', build, '-G', 'Ninja', ...cmakeArgs]);
await execa('cmake', ['--build', build]);

const ONE_CASE = ['-o', 'SCALE', '-p', '1000,', '--env', 'GGML_VK_VISIBLE_DEVICES=0'];
const faults = (list: string) => ['--env', `VKLAB_LAYER_FAULTS=${list}`];

async function outcomeOf(args: string[], env = {}) {
  const { exitCode, stdout, stderr } = await start('data', [...args, '--json'], env).ending;
  expect(stdout, stderr).not.toBe('');
  return { exitCode, ...JSON.parse(stdout) };
}

const ops = (args: string[], env = {}) => outcomeOf(['ops', build, ...ONE_CASE, ...args], env);

const compare = (args: string[]) =>
  outcomeOf(['compare', build, build, '--env', 'GGML_VK_VISIBLE_DEVICES=0', ...args]);

test('an op that moves to the CPU is blamed, and is no pass without a base', async () => {
  expect(await compare(['--head-env', 'CPU_SCALE_ERROR=0'])).toMatchObject({
    exitCode: 1,
    reason: '6 cases of SCALE regressed.',
    explanations: [{ finding: { kind: 'no-gpu' } }],
  });
  expect(await ops(['--env', 'CPU_SCALE_ERROR=0'])).toMatchObject({ exitCode: 3 });
});

test('cases with parentheses in their parameters are rerun and blamed', async () => {
  const { changes } = await compare(['--env', 'NESTED=1', '--head-env', 'CPU_SCALE_ERROR=1']);
  const wrong = changes.filter(({ kind }) => kind === 'wrong-result');
  const name = expect.stringMatching(/act=gelu\(tanh\).*bias=1/);
  expect(wrong).toMatchObject(Array(3).fill({ name, change: 'regressed' }));
});

test('a crash in the compiler names its shader, and leaves what a bug report needs', async () => {
  const saved = join(folder, 'saved');
  const result = await ops([...faults('compile-crash,shader=scale'), '--save-shaders', saved]);

  expect(result).toMatchObject({ exitCode: 1, notes: [expect.stringMatching(/^Faults were/)] });
  expect(result.explanations[0].finding.summary).toMatch(/compiling `scale`, constant 64\.$/);
  const [report, module] = (await readdir(saved)).sort().map((name) => join(saved, name));
  const built = join(build, 'src', 'ggml-vulkan', 'vulkan-shaders.spv', 'scale.spv');
  expect(await readFile(module)).toEqual(await readFile(built));
  expect(JSON.parse(await readFile(report, 'utf8'))).toMatchObject({
    constants: [{ id: 0, value: 64 }],
    case: expect.stringMatching(/^SCALE/),
    environment: { 'gpu.name': expect.stringContaining('llvmpipe') },
  });
});

test('a fault that strikes nothing is not said to have been injected', async () => {
  expect(await ops(faults('compile-crash,shader=roll'))).toMatchObject({
    exitCode: 0,
    notes: ['No fault struck head, though it was given `compile-crash,shader=roll`.'],
  });
});

test('a compile that never ends is told from a hang of the GPU', async () => {
  // A case by itself gets three hang timeouts, and the budget must outlast them.
  const timeouts = ['--hang-timeout', '2', '--compile-timeout', '2', '--budget', '12'];
  const { explanations } = await ops([...faults('compile-slow,seconds=600'), ...timeouts]);
  expect(explanations[0].finding).toMatchObject({
    kind: 'pipeline-failure',
    shader: { name: 'scale', stage: 'compile', saved: true },
  });
});

test('faults are off unless asked for with --env, and a mistake in them is named', async () => {
  expect(await ops([], { VKLAB_LAYER_FAULTS: 'compile-crash' })).toMatchObject({
    exitCode: 0,
    notes: [],
    shaders: { built: 4, dispatched: 1, unidentified: 0 },
  });
  await expectRefusal(start('data', ['ops', build, ...ONE_CASE, ...faults('melt')]), 'melt');
});

test('a machine with no temporary folder is no failure of the program', async () => {
  const env = { TMPDIR: join(folder, 'missing') };
  const { exitCode } = await start('data', ['ops', build, ...ONE_CASE], env).ending;
  expect(exitCode).toBe(3);
});

test('the layer is off while timing', async () => {
  const sides = ['compare', build, build, '--env', 'GGML_VK_VISIBLE_DEVICES=0'];
  const timing = ['--suite', 'timing', '-o', 'ADD', '--budget', '3'];
  const { timings, shaders } = await outcomeOf([...sides, ...timing, ...faults('compile-crash')]);
  expect(timings).toMatchObject([{ ratio: expect.any(Number) }]);
  expect(shaders).toBeUndefined();
  await expectRefusal(start('data', [...sides, ...timing, '--twin', 'mtt-x300']), 'never timed');
});

describe('where the loader cannot load the layer', () => {
  const unloadable = { VKLAB_LAYER: repo.folder };

  test('a job runs, and says what it lacks', async () => {
    const result = await ops([], unloadable);
    expect(result).toMatchObject({
      exitCode: 0,
      notes: [expect.stringMatching(/no proof.*did not load/)],
    });
    expect(result.shaders).toBeUndefined();
  });

  test('a twin job runs no case', async () => {
    const log = join(folder, 'twin.log');
    expect(await ops(['--twin', 'mtt-x300', '--log', log], unloadable)).toMatchObject({
      exitCode: 3,
      reason: expect.stringMatching(/^A twin needs.*did not load/),
    });
    expect(await readFile(log, 'utf8')).not.toMatch(/SCALE\(.*OK/);
  });
});

test("a twin that has more than the device leaves the device's value, and lists it", async () => {
  const banner = join(folder, 'giant.txt');
  await writeFile(
    banner,
    'ggml_vulkan: 0 = Giant (big) | uma: 0 | fp16: 1 | warp size: 128 | shared memory: 1048576 | matrix cores: none\n',
  );
  const { exitCode, twin } = await ops(['--twin', banner]);
  expect(exitCode).toBe(0);
  expect(twin.notImitated).toContainEqual(
    expect.stringMatching(/^`maxComputeSharedMemorySize` is \d+, not 1048576$/),
  );
  await expectRefusal(start('data', ['ops', build, '--twin', 'mtt-x30']), /mtt-x300/);
});
