import { describe, expect, test } from 'vitest';
import { renderResult } from '../../../../core/reports/result.ts';
import { digestOf } from '../../../../core/reports/result-digest.ts';
import { renderRun } from '../../../../core/reports/run.ts';
import { compileSuite } from '../../../../core/suites/compile/suite.ts';
import { pipeline, simulate } from './simulation.ts';

const add = pipeline('add_f32');
const matmul = pipeline('matmul_l', { compiles: { VGPRs: 64, 'Spilled VGPRs': 0 } });
const BASE = { 'ADD(n=1)': [add], 'MUL_MAT(n=1)': [matmul], 'MUL_MAT(n=2)': [matmul] };

const withMatmul = (fields, name = 'matmul_l') => {
  const changed = [pipeline(name, fields)];
  return { ...BASE, 'MUL_MAT(n=1)': changed, 'MUL_MAT(n=2)': changed };
};

const changesIn = ({ changes }) => changes.map(({ name, change }) => `${name} ${change}`);

test('an unchanged build compiles nothing and shows nothing', () => {
  const { result, compiled } = simulate({ base: BASE, head: BASE });

  expect(result).toMatchObject({ verdict: 'pass', changes: [], counts: { passed: 3 } });
  expect(result.compilation).toMatchObject({ changedCases: 0, paths: [], statistics: [] });
  expect(compiled).toEqual({ base: [], head: [] });
});

describe('a pipeline that the driver', () => {
  test.each([
    ['error', 'failed', 'The driver could not compile `matmul_l`, constants 64, 8 (VkResult -13).'],
    ['crash', 'crashed', 'The driver crashed while compiling `matmul_l`, constants 64, 8.'],
    [
      'hang',
      'hung',
      'A compile never ended: the driver spent 300 s on `matmul_l`, constants 64, 8.',
    ],
  ])('meets with %s is named, and the one beside it is cleared', (compiles, outcome, summary) => {
    const head = {
      ...withMatmul({ compiles, constants: [64, 8] }),
      'ADD(n=1)': [pipeline('add_f32', { edit: 1 })],
    };
    const { result } = simulate({ base: BASE, head });

    expect(result.verdict).toBe('regression');
    expect(result.counts).toMatchObject({ passed: 1, [outcome]: 2 });
    expect(result.explanations).toMatchObject([{ finding: { summary } }]);
    expect(result.explanations[0].command).toContain('compare base head --suite compile');
  });

  test('fails on base too does not block', () => {
    const [base, head] = [1, 2].map((edit) => withMatmul({ compiles: 'crash', edit }));
    const { result } = simulate({ base, head });

    expect(result.verdict).toBe('pass');
    expect(changesIn(result)).toEqual(['MUL_MAT(n=1) pre-existing', 'MUL_MAT(n=2) pre-existing']);
  });

  test('could never compile is blamed when a case is moved onto it', () => {
    const broken = pipeline('broken', { compiles: 'error' });
    const base = { 'A(n=1)': [add], 'A(n=2)': [broken] };
    const { result } = simulate({ base, head: { ...base, 'A(n=1)': [broken] } });

    expect(changesIn(result)).toEqual(['A(n=1) regressed', 'A(n=2) pre-existing']);
  });

  test('is not asked about a new test of it, unless it is new too', () => {
    const head = { ...BASE, 'ADD(n=2)': [add], 'ROLL(n=1)': [pipeline('roll')] };

    expect(simulate({ base: BASE, head }).compiled).toEqual({ base: [], head: ['roll'] });
  });

  test('gets under other variables is compiled on both sides', () => {
    const compiledWith = (env) => simulate({ base: BASE, head: BASE, env }).compiled;

    expect(compiledWith({ ACO_DEBUG: 'noopt' }).base.sort()).toEqual(['add_f32', 'matmul_l']);
    expect(compiledWith({ GGML_VK_DISABLE_FUSION: '1' }).base).toEqual([]);
  });

  test.each([
    ['a night', compileSuite.atNight({})],
    ['a bisection', compileSuite.narrow({}, { cases: ['MUL_MAT(n=1)'] })],
  ])('failed before base is seen by %s, and compiled once', (_, policy) => {
    const broken = withMatmul({ compiles: 'error' });
    const { result, compiled } = simulate({ base: broken, head: broken, policy });

    expect(changesIn(result)).toContain('MUL_MAT(n=1) pre-existing');
    expect(compiled.base).toEqual([]);
  });

  test('did not reach within the budget leaves the job unjudged', () => {
    const head = { ...withMatmul({ compiles: 'crash' }), 'ADD(n=1)': [pipeline('add', {})] };
    const { result } = simulate({ base: BASE, head, policy: { budgetSeconds: 1 } });

    expect(result).toMatchObject({
      verdict: 'unjudged',
      reason: '3 cases could not be traced and compiled, because the budget ended.',
    });
  });
});

describe("the device's limits", () => {
  const over = (limit) => `it needs 9 of them, and ${limit} is 8 on this device`;
  const dispatching = (...limits) => ({
    'A(n=1)': { pipelines: [add], objections: limits.map((it) => `add_f32: ${over(it)}`) },
  });

  test('keep a pipeline that is over them from the driver', () => {
    const head = withMatmul({ objection: over('maxComputeSharedMemorySize') });
    const { result, compiled } = simulate({ base: BASE, head });

    expect(result.verdict).toBe('regression');
    expect(result.explanations[0].finding).toMatchObject({
      kind: 'device-limit',
      shader: { name: 'matmul_l' },
    });
    expect(compiled.head).toEqual([]);
  });

  test.each([
    [[], ['maxRange'], 'regressed'],
    [['maxRange'], ['maxRange'], 'pre-existing'],
    [['maxRange'], ['maxRange', 'maxCount'], 'regressed'],
    [['maxCount', 'maxRange'], ['maxRange'], 'pre-existing'],
    [['maxRange'], [], 'fixed'],
  ])('with base over %j and head over %j give %s', (base, head, change) => {
    const { result } = simulate({ base: dispatching(...base), head: dispatching(...head) });

    expect(changesIn(result)).toEqual([`A(n=1) ${change}`]);
  });
});

describe('a case', () => {
  test.each([
    ['does nothing', { commands: 0 }, 'regression'],
    ['has an empty dispatch', { pipelines: [add], emptyDispatches: 1 }, 'regression'],
    ['needs fewer dispatches', [add], 'pass'],
    ['ends before its graph', { hash: undefined }, 'regression'],
    ['is declined', 'unsupported', 'regression'],
  ])('that %s on head alone gives %s', (_, trace, verdict) => {
    const base = { 'A(n=1)': [add, matmul], 'A(n=2)': [add] };

    expect(simulate({ base, head: { ...base, 'A(n=1)': trace } }).result.verdict).toBe(verdict);
  });

  test('that gains support is told, and lost support can be allowed', () => {
    const base = { 'A(n=1)': 'unsupported', 'A(n=2)': [add] };
    const head = { 'A(n=1)': [add], 'A(n=2)': 'unsupported' };
    const { result } = simulate({ base, head, policy: { allowLostSupport: true } });

    expect(result.verdict).toBe('pass');
    expect(changesIn(result)).toEqual(['A(n=2) lost-support', 'A(n=1) gained-support']);
  });

  test('that kills the program is found, and the rest of its op is traced', () => {
    const { result } = simulate({ base: BASE, head: { ...BASE, 'MUL_MAT(n=1)': 'dies' } });

    expect(changesIn(result)).toEqual(['MUL_MAT(n=1) regressed']);
    expect(result.counts).toMatchObject({ passed: 2, crashed: 1 });
  });

  test('that takes other pipelines or constants is listed, and one with edited code is not', () => {
    const pathsWith = (...change) =>
      simulate({ base: BASE, head: withMatmul(...change) }).result.compilation.paths;

    expect(pathsWith({}, 'matmul_m')).toMatchObject([
      { from: [{ name: 'matmul_l' }], to: [{ name: 'matmul_m' }], cases: { count: 2 } },
    ]);
    expect(pathsWith({ constants: [16] })).toMatchObject([{ to: [{ constants: [16] }] }]);
    expect(pathsWith({ edit: 1 })).toEqual([]);
  });
});

describe('the statistics', () => {
  const head = {
    ...withMatmul({ compiles: { VGPRs: 48, 'Spilled VGPRs': 12, 'Spilled SGPRs': 3 } }),
    'ADD(n=1)': [pipeline('add_f32', { compiles: { 'LDS size': 512 } })],
  };

  test('are advice, worst first, with the cases of each pipeline', () => {
    const { result } = simulate({ base: BASE, head });

    expect(result.verdict).toBe('pass');
    expect(result.compilation.statistics).toMatchObject([
      { name: 'matmul_l', worse: ['spills'], better: ['registers'], cases: { count: 2 } },
      { name: 'add_f32', worse: ['shared-memory'], cases: { examples: ['ADD(n=1)'] } },
    ]);
    expect(renderResult(result, 'markdown')).toMatch(
      /`matmul_l` *\| \*\*0 → 15\*\* *\|.*64 → 48 *\| 2 of MUL\\?_MAT/,
    );
    expect(digestOf(result, []).compilation).toEqual(result.compilation);
  });

  test('of all GPUs share one table in a run, and each section names its GPU', () => {
    const jobOn = (name, side) => ({
      target: 'all',
      suite: 'compile',
      required: true,
      result: {
        ...simulate({ base: BASE, head: side }).result,
        device: { name, compileOnly: true },
      },
    });
    const jobs = [
      jobOn('Radeon', withMatmul({ compiles: { VGPRs: 128 } })),
      jobOn('Adreno', withMatmul({ compiles: { 'STP Count': 9, VGPRs: 64 } })),
    ];
    const side = { label: 'main', commit: null, env: {} };
    const run = { verdict: 'pass', repository: 'ggml', base: side, head: side, notes: [], jobs };
    const report = renderRun(run, 'markdown');

    expect(report).toMatch(/`matmul_l` *\| Adreno .*0 → 9.*\n.*`matmul_l` *\| Radeon .*64 → 128/);
    expect(report).toContain('## `all` as Adreno');
  });

  test('block only in what the target names, until a maintainer accepts them', () => {
    const verdictWith = (policy) => simulate({ base: BASE, head, policy }).result.verdict;

    expect(verdictWith({ failOn: ['spills'] })).toBe('regression');
    expect(verdictWith({ failOn: ['registers'] })).toBe('pass');
    expect(verdictWith(compileSuite.accept({ failOn: ['spills'] }))).toBe('pass');
  });
});

test('a device that only head cannot start is a regression, and one that base cannot is not', () => {
  expect(simulate({ base: BASE, head: null }).result).toMatchObject({
    verdict: 'regression',
    reason: 'The program could not start the device.',
  });
  expect(simulate({ base: null, head: BASE })).toMatchObject({
    result: { verdict: 'unjudged' },
    labFault: true,
  });
});

test('without the harness there is no verdict', () => {
  const { result } = simulate({ base: BASE, head: BASE, harness: 'it is not built' });

  expect(result).toMatchObject({
    verdict: 'unjudged',
    reason: "The compile suite needs vklab's harness, and it is not built.",
  });
});

test('an abort that needs the cases before it is red', () => {
  const head = { ...BASE, 'MUL_MAT(n=2)': { pipelines: [matmul], diesAfter: 2 } };
  expect(changesIn(simulate({ base: BASE, head }).result)).toEqual(['MUL_MAT(n=2) regressed']);
});
