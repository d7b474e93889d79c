import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { checkCase, drawCase, SOFTWARE_LIMITS, varyCase } from '../../core/graphs/cases.ts';
import { listedNodes } from '../../core/graphs/listed-nodes.ts';
import { reproducerOf } from '../../core/graphs/reproducer.ts';
import { runGraphs, traceGraphs } from '../../core/graphs/run-graphs.ts';
import { casesOfTestFile } from '../../core/graphs/test-file.ts';
import { differs } from '../../core/harness/trace-diff.ts';
import { runSchema } from '../../core/protocol/run.ts';
import { commit, git } from '../support/git.ts';
import { onlyLavapipe } from '../support/lavapipe.ts';
import { sharedNativeParts } from '../support/native.ts';
import { bundleOf } from '../support/sample-programs.ts';
import { vklab } from '../support/vklab.ts';
import { SHADERS } from './edits.ts';

const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
const checkout = join(folder, 'mine');
const device = {
  ...(await onlyLavapipe(folder)),
  GGML_VK_VISIBLE_DEVICES: '0',
  GGML_VK_DISABLE_COOPMAT: '1',
};
const { VKLAB_LAYER } = await sharedNativeParts(dataFolder(process.env));
const programs = { base: '', head: '' };

const MISTAKES = {
  'arange.comp': ['if (i >= p.KX)', 'if (false)'],
  'argmax.comp': ['i < p.KX; i += BLOCK_SIZE', 'i <= p.KX; i += BLOCK_SIZE'],
  'sum_rows.comp': ['}\n        barrier();', '}'],
  'tri.comp': [
    'case GGML_TRI_TYPE_LOWER:      pass = i00 <  i01',
    'case GGML_TRI_TYPE_LOWER:      pass = i00 <= i01',
  ],
};

beforeAll(async () => {
  const { repo, base } = await prepareSample(dataFolder(process.env));
  await git(folder, 'clone', '--quiet', '--branch', base, repo, 'mine');
  const files = {};
  for (const [name, [right, wrong]] of Object.entries(MISTAKES)) {
    const source = await readFile(join(checkout, SHADERS, name), 'utf8');
    expect(source).toContain(right);
    files[`${SHADERS}/${name}`] = source.replace(right, wrong);
  }
  const sides = [
    '--repo',
    checkout,
    '--base',
    `origin/${base}`,
    '--head',
    await commit(checkout, files),
  ];
  // This run is only for the two bundles that it leaves.
  const { stdout, stderr } = await vklab([
    'start',
    '--json',
    ...sides,
    '--suite',
    'ops',
    '-o',
    'ARANGE',
  ]);
  expect(stdout, String(stderr)).not.toBe('');
  const run = runSchema.parse(JSON.parse(String(stdout)));
  for (const side of ['base', 'head'])
    programs[side] = join((await bundleOf(run[side].tree)).bin, 'test-backend-ops');
}, 3_600_000);

afterAll(() => rm(folder, { recursive: true, force: true }));

const targetOf = (side: 'base' | 'head') => ({
  side,
  program: { file: programs[side], env: {} },
  backend: 'Vulkan0',
});

/** Takes a plan to its end, with a real process for each launch. */
async function execute(plan) {
  let step = plan.next();
  while (!step.done) {
    const { file, args, script, transcript } = step.value.request;
    const path = join(folder, 'script.txt');
    await writeFile(path, script);
    const env = { ...device, LD_PRELOAD: join(VKLAB_LAYER, 'libvklab-harness.so') };
    const ended = await execa(file, [...args, '--harness', path], {
      env,
      lines: true,
      reject: false,
    });
    for (const stream of ['stdout', 'stderr'])
      for (const line of ended[stream]) transcript.push(line, stream);
    const { exitCode: code = null, signal = null } = ended;
    step = plan.next({ transcript, code, signal, stoppedFor: null, seconds: 0, systemLog: [] });
  }
  return step.value;
}

async function outcomesOf(side: 'base' | 'head', names: string[], run = runGraphs) {
  const request = { ...targetOf(side), names, workers: 2, activity: '', hangSeconds: 300 };
  const outcomes = await execute(run(request));
  return names.map((name) => outcomes.get(name));
}

const drawn = (op: string, count: number) =>
  Array.from({ length: count }, (_, seed) =>
    drawCase(op, seed, { ...SOFTWARE_LIMITS, work: 2 ** 16 }),
  );

/** Unchanged ggml aborts on some views, which is a finding of its own. */
const wrongOnes = (outcomes) =>
  outcomes.filter(
    ({ status, kind }) => !/passed|unsupported|discarded/.test(status) && kind !== 'abort',
  );

test.each([
  ['ARANGE', 'out-of-bounds'],
  ['ARGMAX', 'wrong'],
  ['TRI', 'wrong'],
])(
  'drawn graphs of %s show its planted mistake as %s, and nothing without it',
  async (op, kind) => {
    const names = drawn(op, 40);
    expect(wrongOnes(await outcomesOf('base', names))).toEqual([]);
    expect(wrongOnes(await outcomesOf('head', names)).map((it) => it.kind)).toContain(kind);
  },
);

test('a barrier that is missing from a workgroup of one subgroup shows if a larger one is reported', async () => {
  const names = ['SUM_ROWS(ne=[100])', 'TOP_K(ne=[100],k=5)'].map(checkCase);
  const statusesOf = async (side, reportedSubgroup) => {
    const run = (request) => runGraphs({ ...request, reportedSubgroup });
    return (await outcomesOf(side, names, run)).map(({ status }) => status);
  };
  // TOP_K works with subgroups, and so may rely on their size.
  expect(await statusesOf('base', 64)).toEqual(['passed', 'unsupported']);
  expect(await statusesOf('head', 64)).toEqual(['failed', 'unsupported']);
});

test('ties, cancelling sums and values on the edge of a quantisation level pass', async () => {
  const names = [
    'ARGMAX(ne=[300,9],values=ties)',
    'ARGSORT(ne=[60,3],values=ties)',
    'SUM_ROWS(ne=[20001],values=huge)',
    'CPY(type=q8_0,direction=from_f32,ne=[256,9],values=halves)',
    'EXP(type=f16,ne=[999],values=large)',
  ].map(checkCase);
  const outcomes = await outcomesOf('base', names);
  expect(outcomes.map(({ status }) => status)).toEqual(names.map(() => 'passed'));
});

test('a refusal, an abort and a wrong result of unchanged ggml each get their outcome, in one process', async () => {
  const names = [
    'NEG(ne=[4,4],a=order1023)',
    'ARGMAX(a=off1)',
    'ROLL(ne=[50000],shift=[40000])',
    'SQR(ne=[40000,40000])',
    'ARGMAX(ne=[5])',
  ].map(checkCase);
  expect(await outcomesOf('base', names)).toMatchObject([
    { status: 'discarded', message: expect.stringContaining('GGML_ASSERT') },
    {
      status: 'failed',
      kind: 'abort',
      message: expect.stringMatching(/^ggml-vulkan[\w.-]+: GGML_ASSERT.*misalign/),
    },
    { status: 'failed', kind: 'wrong', wrong: { count: 50_000 } },
    { status: 'discarded', message: expect.stringContaining('too large for the device') },
    { status: 'passed' },
  ]);
});

test('a trace names the pipelines, and differs only where the change does', async () => {
  const names = ['SOFT_MAX(ne=[2048])', 'ARANGE(n=3)'].map(checkCase);
  const [base, head] = [
    await outcomesOf('base', names, traceGraphs),
    await outcomesOf('head', names, traceGraphs),
  ];
  expect(base[0].pipelines.map(({ name }) => name)).toEqual(['soft_max_f32_wg512']);
  expect(base.map(({ invocations }) => invocations)).toEqual([512, 512]);
  expect(head.map(({ hash }, at) => hash === base[at].hash)).toEqual([true, false]);
});

test('push constants that ggml leaves partly unset make few traces differ', async () => {
  const names = [...drawn('MULTI_ADD', 100), ...drawn('RMS_NORM_MUL', 100)];
  const first = await outcomesOf('base', names, traceGraphs);
  const second = (await outcomesOf('base', names.toReversed(), traceGraphs)).toReversed();
  expect(names.filter((_, at) => differs(first[at], second[at])).length).toBeLessThan(10);
});

describe('a reproducer', () => {
  test.each([
    ['ROLL(ne=[50000],shift=[40000],a=pad2+off4,poison=nan,seed=3)', 1],
    ['GET_ROWS(type=q4_0,n=64,rows=5,table=3,seed=1)', 0],
    ['ARGSORT(ne=[60,3],values=ties,seed=0)', 0],
  ])('of %s needs only ggml, and exits with %i', async (name, code) => {
    const bin = dirname(programs.base);
    await writeFile(join(folder, 'repro.c'), reproducerOf(name));
    const libraries = [`-L${bin}`, `-Wl,-rpath,${bin}`, '-lggml', '-lggml-base', '-lm'];
    await execa(
      'cc',
      ['-Wall', '-Werror', 'repro.c', `-I${checkout}/include`, ...libraries, '-o', 'repro'],
      { cwd: folder },
    );
    const { exitCode, stdout } = await execa(join(folder, 'repro'), { env: device, reject: false });
    expect(exitCode, stdout).toBe(code);
    // It has the inputs that the harness had.
    const [{ wrong }] = await outcomesOf('base', [name]);
    expect(stdout).toContain(
      wrong ? `is ${wrong.first.got}, and the CPU has ${wrong.first.expected}` : 'OK',
    );
  });
});

test("an op with no generator is fuzzed from upstream's cases of it", async () => {
  const env = { ...device, GGML_VK_FORCE_MAX_BUFFER_SIZE: '1' };
  const { stdout } = await execa(programs.base, ['-b', 'Vulkan0'], { env, reject: false });
  const listing = [...stdout.matchAll(/^ {2}(\w+\(.*\)): /gm)].map(([, name]) => name);
  const cases = new Map(
    [...listing.entries()].filter(([, name]) => name.startsWith('TRI(type=f32')),
  );
  const listed = await execute(listedNodes({ ...targetOf('base'), cases, known: [] }));
  const names = listed.flatMap((name) =>
    [0, 1, 2].map((seed) => varyCase(name, seed, SOFTWARE_LIMITS)),
  );
  expect(wrongOnes(await outcomesOf('base', names))).toEqual([]);
  expect(wrongOnes(await outcomesOf('head', names))).not.toEqual([]);
});

test("a test file's numbers are read as the build means them", async () => {
  const add = '2 0 8 2 1 1 0 2 0 8 2 1 1 4 40 80 80 0 8 1 1 1 4 32 32 32 -\n';
  const names = await execute(casesOfTestFile(add, targetOf('base')));
  expect(names).toEqual([expect.stringMatching(/^ADD\(op=ADD,.*dst=f32:\[8,2,1,1\]/)]);
  expect(await outcomesOf('base', names)).toMatchObject([{ status: 'passed' }]);
  await expect(execute(casesOfTestFile(`250${add.slice(1)}`, targetOf('base')))).rejects.toThrow(
    'this ggml has no op 250',
  );
});
