import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { flattenTwin } from '../../core/twins/layer-input.ts';
import { parseTwin } from '../../core/twins/parse.ts';
import { SHIPPED_NAMES, shippedTwin } from '../../core/twins/shipped.ts';
import { MEMBERS } from '../../core/twins/vulkan-structures.ts';
import { onlyLavapipe } from '../support/lavapipe.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { BUILDS, FLAVOURS } from './build.ts';
import { half, TILE, tile, underLayer, VK } from './exercise.ts';

const twinOf = (...lines) => ['name small', ...lines].join('\n');

describe.each(FLAVOURS)('a twin under the %s layer', (flavour) => {
  const { exercise, probe } = underLayer(flavour);

  test('can take away every limit and feature that the probe reports', async () => {
    const real = await probe();
    const limits = { ...real.limits, subgroupSize: real.subgroupSize };
    expect(Object.keys({ ...limits, ...real.features }).sort()).toEqual(
      MEMBERS.map(({ name }) => name).sort(),
    );

    const lessOf = (name, value) => {
      if (/SubgroupSize$/.test(name)) return value;
      if (/OffsetAlignment|AtomSize/.test(name)) return 2 * value;
      return Array.isArray(value) ? [3, 2, 1] : 1;
    };
    const changed = (values, change) =>
      Object.fromEntries(
        Object.entries(values).map(([name, value]) => [name, change(name, value)]),
      );
    const less = {
      limits: changed(real.limits, lessOf),
      features: changed(real.features, () => false),
      heaps: [{ bytes: 4096, deviceLocal: true }],
    };
    const extensions = Object.fromEntries(real.extensions.slice(1).map((name) => [name, true]));
    const twin = flattenTwin({ name: 'less', ...less, extensions, lacksOtherExtensions: true });
    expect(await probe({ twin })).toMatchObject({ ...less, extensions: real.extensions.slice(1) });
  });

  test("changes the structures of Vulkan's versions too", async () => {
    const twin = twinOf(
      'feature shaderFloat16 0',
      'limit maxComputeSharedMemorySize 100',
      'limit maxMemoryAllocationSize 200',
      'heap device-local 300',
    );
    const { stdout } = await exercise(['describe'], { twin });
    expect(stdout).toContain('float16=0 int8=1 shared=100 allocation=200 heap=300');
  });

  test("gives nothing, and lists what it couldn't imitate", async () => {
    const real = await probe();
    const twin = twinOf(
      'limit maxComputeSharedMemorySize 18446744073709551615',
      'limit minStorageBufferOffsetAlignment 1',
      'limit maxViewports 1',
      'limit subgroupSize 128',
      'feature shaderFloat4 1',
      'extension VK_NV_cooperative_matrix_decode_vector 1',
      'heap device-local 1125899906842624',
    );
    expect(await probe({ twin })).toEqual(real);
    const shared = String(real.limits.maxComputeSharedMemorySize);
    expect((await exercise([], { twin })).events('twin', 'unimitated')).toMatchObject([
      { event: 'twin', name: 'small' },
      { name: 'maxComputeSharedMemorySize', device: shared, reason: 'device-has-less' },
      { name: 'maxViewports', reason: 'unknown' },
      { name: 'minStorageBufferOffsetAlignment', twin: '1', reason: 'device-has-less' },
      { name: 'shaderFloat4', twin: 'true', device: 'false', reason: 'device-has-less' },
      { name: 'subgroupSize', twin: '128', reason: 'cannot-imitate' },
      { name: 'VK_NV_cooperative_matrix_decode_vector', reason: 'device-has-less' },
      { name: 'device-local heap', reason: 'device-has-less' },
    ]);
  });

  test('refuses a shader one byte over, by its constants', async () => {
    // 16 bytes for each of 4 × 64 cells, or 4 × 65 when padded, and 8 floats.
    const steps = [tile('64,4,0'), tile('64,4,1')];
    const under = (bytes) =>
      exercise(steps, { twin: twinOf(`limit maxComputeSharedMemorySize ${bytes}`) });
    expect((await under(4192)).results('compile')).toEqual([0, 0]);
    const run = await under(4191);
    expect(run.results('compile')).toEqual([0, VK.UNKNOWN]);
    const message =
      'it needs 4192 bytes of shared memory, and maxComputeSharedMemorySize is 4191 on small';
    expect(run.events('refused')).toMatchObject([{ what: 'pipeline', pipeline: 2, message }]);
    expect(run.stderr).toContain(message);
    expect(run.suspects()).toEqual(['pipeline-2.spv']);
  });

  test.each([
    ['limit maxComputeWorkGroupInvocations 63', '64 invocations in a workgroup'],
    ['limit maxComputeWorkGroupSize 8 8 7', '8 invocations along z'],
    ['limit maxPushConstantsSize 108', '112 bytes of push constants'],
    ['limit subgroupSupportedOperations 7', 'ballot subgroup operations'],
    ['feature shaderFloat16 0', 'shaderFloat16'],
  ])('with %s refuses a shader that needs %s', async (line, need) => {
    const run = await exercise([tile('8'), half], { twin: twinOf(line) });
    expect(run.results('compile')).toEqual([0, VK.UNKNOWN]);
    expect(run.events('refused')[0].message).toContain(`it needs ${need}`);
  });

  test.each([
    ['heap device-local 8192', ['4096', '4096', '1', 'free', '4096'], [0, 0, -2, 0]],
    ['limit maxMemoryAllocationSize 4096', ['4096', '4097', '4096'], [0, -2, 0]],
    ['limit maxMemoryAllocationCount 2', ['1', '1', '1', 'free', '1'], [0, 0, -2, 0]],
  ])('with %s refuses the allocation that is too much', async (line, sizes, results) => {
    const steps = sizes.map((size) => (size === 'free' ? size : `allocate:${size}`));
    const run = await exercise(steps, { twin: twinOf(line) });
    expect(run.results('allocate')).toEqual(results);
    expect(run.events('refused')).toMatchObject([{ what: 'allocation' }]);
  });

  test('leaves an allocation that its own heap has room for to the driver', async () => {
    const [{ bytes }] = (await probe()).heaps;
    // The fault answers in the driver's place, so that no memory is really taken.
    const options = { twin: twinOf(`heap device-local ${2 * bytes}`), faults: 'out-of-memory' };
    const run = await exercise([`allocate:${bytes + 1}`, `allocate:${2 * bytes + 1}`], options);
    expect(run.events('fault', 'refused')).toMatchObject([
      { event: 'fault' },
      { event: 'refused', message: expect.stringContaining(`holds ${2 * bytes} on small`) },
    ]);
  });

  test.each([
    ['extension VK_KHR_cooperative_matrix 0', 'cooperativeMatrix', 6022],
    ['other-extensions 0', 'shaderBFloat16Type', 5116],
  ])('with %s refuses a shader that needs %s', async (line, feature, capability) => {
    const file = join(await scratchFolder(), 'needy.spv');
    const opCapability = Buffer.from(Uint32Array.of((2 << 16) | 17, capability).buffer);
    await writeFile(file, [TILE.bytes.subarray(0, 20), opCapability, TILE.bytes.subarray(20)]);
    const run = await exercise([`compile:${file}:8`], { twin: twinOf(line) });
    expect(run.events('refused')).toMatchObject([
      { message: `it needs ${feature}, which small lacks` },
    ]);
  });

  test.each([
    ['feature', 'shaderFloat16', VK.FEATURE_NOT_PRESENT],
    ['extension', 'VK_KHR_16bit_storage', VK.EXTENSION_NOT_PRESENT],
  ])('refuses a device with the %s that it lacks', async (kind, name, result) => {
    const open = `open:${name}`;
    expect((await exercise([], { open })).results('open')).toEqual([0]);
    const run = await exercise([], { open, twin: twinOf(`${kind} ${name} 0`) });
    expect(run.results('open')).toEqual([result]);
  });

  test.each(SHIPPED_NAMES)('%s runs a small shader, and is understood in full', async (name) => {
    const twin = flattenTwin(shippedTwin(name));
    const run = await exercise([tile('64,4,1'), 'dispatch', 'wait'], { twin });
    expect(run.results('\\w+')).toEqual([0, 0, 0, 0]);
    expect(run.events('unimitated').map(({ reason }) => reason)).not.toContain('unknown');
  });

  test.each([
    [twinOf('limit maxComputeWorkGroupSize 1'), '`maxComputeWorkGroupSize` takes three numbers'],
    [twinOf('limit maxBufferSize lots'), '`maxBufferSize` must be a whole number'],
    [twinOf('feature shaderInt8 yes'), '`shaderInt8` must be 0 or 1'],
    [twinOf('heap'), 'cannot read the line `heap`'],
    ['other-extensions 0', 'has no `name`'],
  ])('%j stops the program', async (twin, message) => {
    const run = await exercise([], { twin });
    expect(run.results('open')).toEqual([VK.INITIALIZATION_FAILED]);
    expect(run.stderr).toContain(message);
  });
});

describe('vklab devices --export-twin', () => {
  async function exportTwin(args, { copies = 1, input = '' } = {}) {
    const VKLAB_PROBE = join(BUILDS, 'plain', 'bin', 'vklab-probe');
    const env = { VKLAB_PROBE, ...(await onlyLavapipe(await scratchFolder(), copies)) };
    return vklab(['devices', '--export-twin', ...args], { env, input });
  }

  test('makes a twin that its own device imitates in full', async () => {
    const { exercise, probe } = underLayer('plain');
    const parsed = parseTwin((await exportTwin([])).stdout, 'lavapipe.json');
    const { limits, features, heaps, ...real } = await probe();
    expect(parsed).toMatchObject({ label: real.name, limits, features, heaps });
    const twin = flattenTwin(parsed);
    expect(await probe({ twin })).toEqual({ limits, features, heaps, ...real });
    expect((await exercise([], { twin })).events('twin', 'unimitated')).toHaveLength(1);
  });

  test('asks which of several devices', async () => {
    expect(await exportTwin([], { copies: 2 })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('1  llvmpipe'),
    });
    expect((await exportTwin(['1'], { copies: 2 })).exitCode).toBe(0);
    // Lavapipe's name has this digit in its vectors' width.
    expect((await exportTwin(['2'])).stderr).toContain('No device is "2"');
    expect((await exportTwin(['RTX'])).stderr).toContain('No device is "RTX"');
  });

  test("makes a partial twin of a log's banner", async () => {
    const log = new URL('../fixtures/logs/incident-mtt-x300-shared-memory.log', import.meta.url);
    const input = await readFile(log, 'utf8');
    const { stdout } = await exportTwin(['--banner', '-'], { input });
    expect(parseTwin(stdout, 'mtt-x300.json')).toEqual(parseTwin(input, 'log'));

    const empty = join(await scratchFolder(), 'empty.log');
    await writeFile(empty, 'no banner here');
    expect(await exportTwin(['--banner', empty])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('empty.log is not a twin'),
    });
  });
});
