import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { specOf } from '../../../core/planning/job-spec.ts';
import { planJobs } from '../../../core/planning/jobs.ts';
import { runVerdict } from '../../../core/planning/run-verdict.ts';
import { GEFORCE, HOST, LAVAPIPE, RADEON } from '../../support/fleet.ts';

const TWO_VENDORS = 'targets: {nv: {device: {vendor: nvidia}}, amd: {device: {vendor: amd}}}';

function plan(yaml, devices, options = {}) {
  const enrolled = devices.map((device) => ({ device, host: HOST }));
  return planJobs(parseConfig(yaml), { selection: {}, suites: ['ops'], ...options }, enrolled);
}

const places = ({ jobs }) => jobs.map(({ target, on }) => [target.name, on?.device ?? null]);

describe('planJobs', () => {
  test('gives each class one job, and a new driver is a new class', () => {
    const updated = { ...GEFORCE, driver: { ...GEFORCE.driver, info: '2.0' } };
    expect(places(plan('', [GEFORCE, GEFORCE, updated]))).toEqual([
      ['default', GEFORCE],
      ['default', updated],
    ]);
  });

  test('keeps the place of a target that no device fits', () => {
    expect(places(plan(TWO_VENDORS, [GEFORCE]))).toEqual([
      ['nv', GEFORCE],
      ['amd', null],
    ]);
  });

  test.each([
    ['a lab with no GPU', '', [LAVAPIPE], {}, LAVAPIPE],
    ['no other lab', '', [LAVAPIPE, RADEON], {}, RADEON],
    ['no target that merely fits', 'os: linux', [LAVAPIPE, RADEON], {}, RADEON],
    ['a target that names it', 'type: software', [LAVAPIPE, RADEON], {}, LAVAPIPE],
    ['a run that names it', '', [LAVAPIPE, RADEON], { device: 'Lavapipe' }, LAVAPIPE],
  ])('lets a software device serve %s', (_, selector, devices, options, expected) => {
    const yaml = `targets: {t: {device: {${selector}}}}`;
    expect(places(plan(yaml, devices, options))).toEqual([['t', expected]]);
  });

  test.each([{ targets: [' NV'] }, { device: 'geforce' }])('says what %o left out', (options) => {
    const planned = plan(TWO_VENDORS, [GEFORCE, RADEON], options);
    expect(places(planned)).toEqual([['nv', GEFORCE]]);
    expect(planned.notes.at(-1)).toContain('Target amd was left out');
  });

  test('leaves nothing out when no device has the name that was asked for', () => {
    expect(places(plan('', [GEFORCE], { device: 'arc' }))).toEqual([['default', null]]);
  });
});

describe('specOf', () => {
  const reach = { wideningReason: null, testsOnly: true };

  function spec({ yaml = '', device = GEFORCE, options = {}, headEnv = {}, workers = null }) {
    const side = (env) => ({ tree: 'a'.repeat(40), commit: null, label: '', env });
    const run = { config: parseConfig(yaml), options, base: side({}), head: side(headEnv) };
    return specOf(plan(yaml, [device]).jobs[0], run, reach, { recheckOnBase: [], workers });
  }

  test("takes the run's choices over the target's, and those over the config's", () => {
    const yaml = `
      ops: {budget: 1, hang-timeout: 1, scope: affected}
      targets: {t: {env: {A: target, B: target}, ops: {budget: 2, hang-timeout: 2}}}`;
    expect(spec({ yaml, options: { budgetSeconds: 3 }, headEnv: { B: 'run' } })).toMatchObject({
      policy: { budgetSeconds: 3, hangTimeoutSeconds: 2, scope: 'affected' },
      base: { env: { A: 'target', B: 'target' } },
      head: { env: { A: 'target', B: 'run' } },
    });
  });

  test('trusts the changed files only when both sides have the same variables', () => {
    expect(spec({}).policy).toMatchObject(reach);
    expect(spec({ headEnv: { A: '1' } }).policy).toMatchObject({
      wideningReason: 'the sides have different variables',
      testsOnly: false,
    });
  });

  test("switches off lavapipe's cooperative matrices", () => {
    expect(spec({ device: LAVAPIPE }).base.env).toEqual({ GGML_VK_DISABLE_COOPMAT: '1' });
    expect(spec({}).base.env).toEqual({});
  });

  test.each([
    [null, 8, 8],
    [2, 8, 2],
    [4, 1, 1],
  ])('with %s workers learnt and %s configured, uses %s', (workers, configured, used) => {
    expect(spec({ yaml: `ops: {workers: ${configured}}`, workers }).policy.workers).toBe(used);
  });
});

test.each([
  [[], [], 'unjudged'],
  [['pass', 'pass'], [], 'pass'],
  [['pass', 'unjudged'], [], 'unjudged'],
  [['unjudged', 'regression'], [], 'regression'],
  [['pass'], ['regression', 'unjudged'], 'pass'],
  [[], ['regression'], 'pass'],
  [[], ['unjudged'], 'unjudged'],
])('required %j and optional %j make a run %s', (required, optional, expected) => {
  const jobs = [
    ...required.map((verdict) => ({ verdict, required: true })),
    ...optional.map((verdict) => ({ verdict, required: false })),
  ];
  expect(runVerdict(jobs)).toBe(expected);
});
