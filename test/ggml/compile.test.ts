import { mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readBundle } from '../../agent/bundles/bundle.ts';
import { dataFolder } from '../../cli/installation.ts';
import { agentFolder } from '../../cli/machine/folders.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { runSchema } from '../../core/protocol/run.ts';
import { addCompileDevices } from '../support/compile-devices.ts';
import { commit, git } from '../support/git.ts';
import { sharedNativeParts } from '../support/native.ts';
import { vklab } from '../support/vklab.ts';
import { SHADERS } from './edits.ts';

const sample = await prepareSample(dataFolder(process.env));
const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const checkout = join(folder, 'mine');
afterAll(() => rm(folder, { recursive: true, force: true }));

/** 200 values that are all live across a loop. */
const SPILL = `float kept[200];
    [[unroll]] for (uint i = 0; i < 200; ++i) kept[i] = float(data_b[tid + i * p.ne12]);
    for (uint k = 0; k < p.ncols_x; ++k) {
        [[unroll]] for (uint i = 0; i < 200; ++i) kept[i] = fma(kept[i], temp, kept[(i + 7) % 200]);
    }
    [[unroll]] for (uint i = 0; i < 200; ++i) temp += kept[i];
    tmp[tid] = temp;`;

async function edited(name: string, from: string, to: string) {
  const source = await readFile(join(checkout, SHADERS, name), 'utf8');
  expect(source).toContain(from);
  return { [`${SHADERS}/${name}`]: source.replace(from, to) };
}

/** The binaries that the lab's agent last used for this side. */
async function bundleOf({ tree }) {
  const bundles = join(agentFolder(process.env), 'bundles');
  const found = [];
  for (const name of await readdir(bundles)) {
    const bundle = await readBundle(join(bundles, name));
    if (bundle?.tree === tree) found.push({ ...bundle, ...(await stat(join(bundles, name))) });
  }
  return found.sort((a, b) => b.mtimeMs - a.mtimeMs)[0].bin;
}

const SUITE = ['--suite', 'compile', '--json'];

/** Has the lab build both sides, and judge them under a twin. */
async function judgeInLab() {
  await git(folder, 'clone', '--quiet', '--branch', sample.base, sample.repo, 'mine');
  await git(checkout, 'switch', '--quiet', '--create', 'greedy');
  await commit(checkout, {
    ...(await edited('argmax.comp', 'shared uint tmp[BLOCK_SIZE];', 'shared uint tmp[10240];')),
    ...(await edited('mul_mat_vec_nc.comp', 'tmp[tid] = temp;', SPILL)),
  });
  const sides = ['--base', sample.base, '--head', 'greedy'];
  const args = ['run', ...sides, ...SUITE, '--twin', 'mtt-x300', '-o', 'ARGMAX'];
  const { stdout, stderr } = await vklab(args, { cwd: checkout });
  expect(stdout, String(stderr)).not.toBe('');
  const { jobs, base, head } = runSchema.parse(JSON.parse(String(stdout)));
  return { underTwin: jobs[0].result, builds: await Promise.all([base, head].map(bundleOf)) };
}

const { underTwin, builds } = await judgeInLab();
await addCompileDevices(join(folder, 'data'));
const env = { ...(await sharedNativeParts(folder)), VKLAB_DATA_DIR: join(folder, 'data') };

async function compare([base, head], ...args: string[]) {
  const { stdout, stderr } = await vklab(['compare', base, head, ...SUITE, ...args], {
    env,
    cwd: folder,
  });
  expect(stdout, String(stderr)).not.toBe('');
  const report = JSON.parse(String(stdout));
  return report.devices ?? [report];
}

test('in a lab, a twin has its own subgroup size and shared memory, and no compiler', () => {
  expect(underTwin).toMatchObject({
    verdict: 'regression',
    twin: { name: 'mtt-x300', notImitated: [], noCompiler: true },
    compilation: { compiled: 0 },
  });
  // ggml gives this shader the subgroup size as its one constant.
  expect(underTwin.explanations[0].finding.summary).toMatch(
    /`argmax_f32`, constant 128: it needs 41472 bytes .* is 16384 /,
  );
});

test('40 KiB of shared memory is red on the Adreno alone, and a spill shows where it happens', async () => {
  const [adreno, intel, amd] = await compare(
    builds,
    '-o',
    'ARGMAX,MUL_MAT',
    '-p',
    'type(_a)?=f(16|32)',
  );
  const worseOn = ({ compilation }) =>
    compilation.statistics.find(({ name }) => name === 'mul_mat_vec_nc_f16_f32').worse;

  expect([adreno, intel, amd].map(({ verdict }) => verdict)).toEqual([
    'regression',
    'pass',
    'pass',
  ]);
  expect(adreno.reason).toMatch(/^\d+ cases of ARGMAX regressed\.$/);
  expect([adreno, intel, amd].map((it) => it.compilation.compiled)).toEqual([1, 2, 2]);
  expect([adreno, intel, amd].map((it) => worseOn(it)[0])).toEqual([
    'spills',
    'spills',
    'occupancy',
  ]);
});

test('an unchanged build has every case traced under ANV, and shows nothing', async () => {
  const [{ verdict, counts, changes, compilation }] = await compare(
    [builds[0], builds[0]],
    ...['--device', 'UHD 630'],
  );

  expect({ verdict, changes }).toEqual({ verdict: 'pass', changes: [] });
  expect(counts).toMatchObject({ failed: 0, crashed: 0, 'not-run': 0 });
  expect(counts.passed).toBeGreaterThan(20_000);
  expect(compilation).toMatchObject({ compiled: 0, changedCases: 0, paths: [], statistics: [] });
});

test('a binding that is over the limit is found, and does not block where base has it too', async () => {
  const limits = { maxStorageBufferRange: 65_536 };
  const capabilities = { small: { properties: { VkPhysicalDeviceProperties: { limits } } } };
  const profile = { capabilities, profiles: { small: { capabilities: ['small'] } } };
  await writeFile(join(folder, 'small.json'), JSON.stringify(profile));
  const args = ['--twin', 'small.json', '-o', 'IM2COL', '--env', 'GGML_VK_VISIBLE_DEVICES=0'];
  const [{ verdict, explanations }] = await compare([builds[0], builds[0]], ...args);

  expect([verdict, explanations[0].change]).toEqual(['pass', 'pre-existing']);
  expect(explanations[0].finding.summary).toMatch(
    /`im2col\w+`: .* maxStorageBufferRange is 65536 /,
  );
});

test.each([
  ['compile-error', /^The driver could not compile `argmax_f32`, constant 128 /],
  ['compile-crash', /^The driver crashed while compiling `argmax_f32`, constant 128\./],
  ['compile-slow,seconds=600', /^A compile never ended: .* on `argmax_f32`, constant 128\./],
])('the fault %s names the pipeline', async (fault, summary) => {
  const timeout = fault.includes('slow') ? ['--compile-timeout', '5'] : [];
  const [{ explanations }] = await compare(
    [builds[0], builds[0]],
    ...['--device', 'Adreno 750', '-o', 'ARGMAX', ...timeout],
    ...['--head-env', `VKLAB_LAYER_FAULTS=${fault}`],
  );

  expect(explanations).toMatchObject([
    { change: 'regressed', finding: { summary: expect.stringMatching(summary) } },
  ]);
});
