import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { specOf } from '../../../core/planning/job-spec.ts';
import { planJobs } from '../../../core/planning/jobs.ts';
import { extentKey, nextBase, WHOLE } from '../../../core/planning/nightly-baseline.ts';
import { atNight, planNight } from '../../../core/planning/nightly-jobs.ts';
import { unjudged } from '../../../core/protocol/result.ts';
import { GEFORCE, HOST, RADEON } from '../../support/fleet.ts';

const ABLE = {
  ...GEFORCE,
  features: {
    shaderFloat16: true,
    shaderIntegerDotProduct: true,
    integerDotProduct4x8BitPackedSignedAccelerated: true,
    cooperativeMatrix: true,
  },
};

const side = (commit) => ({ tree: commit, commit, label: commit, env: {} });
const namesOf = ({ jobs }) => jobs.map(({ target, suite }) => `${target.name} ${suite}`);

function night(yaml, { device = ABLE, seconds = null, ...choices } = {}) {
  const options = { selection: {}, ...choices };
  const run = { config: parseConfig(yaml), options, base: side('old'), head: side('new') };
  const plan = planNight(run.config, options, [{ device, host: HOST }]);
  const specs = plan.jobs.map((job, index) => {
    const learnt = { recheckOnBase: [], workers: null };
    const byDay = specOf(job, run, { wideningReason: null }, learnt, { seed: 1, alpha: 0.01 });
    return [namesOf(plan)[index], atNight(byDay, run, { seconds, rotation: 7 })];
  });
  return { ...plan, specs: Object.fromEntries(specs) };
}

describe('a night', () => {
  test('runs the suites of every target, and its ops under each variant', () => {
    const { specs } = night('targets: {rtx: {env: {OWN: 1}}}');
    expect(specs).toMatchObject({
      'rtx ops': { policy: { validation: false, isStrict: true }, head: { env: { OWN: '1' } } },
      'rtx timing': { policy: { rotation: 7, budgetSeconds: 1800, slices: 3 } },
      'rtx fuzz': { policy: { scope: 'all', budgetSeconds: 600 } },
      'rtx/no-coopmat ops': { base: { env: { OWN: '1', GGML_VK_DISABLE_COOPMAT: '1' } } },
      'rtx/no-fp16 ops': { head: { env: { GGML_VK_DISABLE_F16: '1' } } },
      'rtx/no-integer-dot ops': { head: { env: { GGML_VK_DISABLE_INTEGER_DOT_PRODUCT: '1' } } },
      'rtx/no-fusion ops': { head: { env: { GGML_VK_DISABLE_FUSION: '1' } } },
      'rtx/debug ops': {
        build: { cmakeArgs: expect.arrayContaining(['-DCMAKE_BUILD_TYPE=Debug']) },
      },
      'rtx/validation ops': { policy: { validation: true, workers: 1 } },
    });
    expect(Object.keys(specs)).toHaveLength(9);
  });

  test('says which variants would change nothing, and leaves them out', () => {
    const plan = night('targets: {old: {env: {GGML_VK_DISABLE_FUSION: 1}}}', { device: RADEON });
    expect(namesOf(plan)).toEqual([
      'old ops',
      'old/debug ops',
      'old/validation ops',
      'old timing',
      'old fuzz',
    ]);
    expect(plan.notes).toEqual([expect.stringMatching(/`no-coopmat`.*`no-fusion` would change/)]);
  });

  test('is not held to the scope and budget of pull requests, but to their skips', () => {
    const yaml = 'ops: {scope: affected, budget: 60, skip: {ops: ROLL, reason: hangs}}';
    expect(night(yaml).specs['default ops'].policy).toMatchObject({
      scope: 'all',
      budgetSeconds: null,
      skips: [{ reason: 'hangs' }],
    });
  });

  test('is narrowed by its config, and further by whoever starts it', () => {
    const yaml = 'nightly: {suites: ops, variants: debug, ops: {ops: [ADD, ROLL], budget: 90}}';
    expect(namesOf(night(yaml))).toEqual(['default ops', 'default/debug ops']);
    const policyWith = (choices) => night(yaml, choices).specs['default/debug ops'].policy;
    expect(policyWith({})).toMatchObject({ selection: { ops: 'ADD,ROLL' }, budgetSeconds: 90 });
    expect(policyWith({ selection: { ops: 'SCALE' } }).selection).toEqual({ ops: 'SCALE' });
    expect(namesOf(night('', { targets: ['default/no-fp16'] }))).toEqual(['default/no-fp16 ops']);
  });

  test.each([
    [null, 6],
    [5, 1],
    [1300, 3],
    [1e6, 64],
  ])('cuts a job that last took %s s into %i slices', (seconds, slices) => {
    expect(night('', { seconds }).specs['default ops'].policy.slices).toBe(slices);
  });
});

test('any run may name a variant', () => {
  const plan = (name) =>
    planJobs(parseConfig('targets: {rtx: {}}'), { targets: [name] }, [
      { device: ABLE, host: HOST },
    ]);
  expect(namesOf(plan('RTX/Debug'))).toEqual(['rtx/debug ops']);
  expect(() => plan('rtx/fast')).toThrow('The variants are: no-coopmat,');
});

describe('the next base', () => {
  const built = { failure: null };
  const broken = { failure: {} };
  const after = (suite, { passed = 9, base = built, head = built, ...rest }, isFirst = false) => {
    const result = { ...unjudged(''), counts: { passed }, builds: { base, head }, ...rest };
    return nextBase({ suite, base: side('old'), head: side('new') }, result, isFirst);
  };

  test.each([
    ['a pass', { verdict: 'pass' }, 'new'],
    ['a regression', { verdict: 'regression' }, 'new'],
    ['no verdict', {}, null],
    ['a head that does not build', { verdict: 'regression', passed: 0, head: broken }, null],
    ['a base that no longer builds', { passed: 0, base: broken }, 'new'],
  ])('of ops after %s', (_, result, expected) => {
    expect(after('ops', result)).toBe(expected);
  });

  test('of timing stays pinned', () => {
    expect(after('timing', { verdict: 'pass', timingSummary: {} })).toBe('old');
  });

  test('is kept apart for a narrowed night', () => {
    expect(extentKey('ops', { selection: {}, budgetSeconds: null })).toBe(WHOLE);
    expect(extentKey('ops', { selection: { ops: 'ADD' } })).not.toBe(WHOLE);
    expect(extentKey('ops', { selection: {}, budgetSeconds: 60 })).not.toBe(WHOLE);
    expect(extentKey('timing', { selection: {}, budgetSeconds: 60 })).toBe(WHOLE);
    expect(extentKey('timing', { selection: { params: 'q4' } })).not.toBe(WHOLE);
  });
});
