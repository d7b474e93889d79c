import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { withoutHarnessless } from '../../../core/planning/harness-jobs.ts';
import { policyOf } from '../../../core/planning/job-spec.ts';
import { planJobs } from '../../../core/planning/jobs.ts';
import { GEFORCE, HOST } from '../../support/fleet.ts';

function plan({ yaml = '', host = HOST, hasGgml = true, ...given } = {}) {
  const run = { config: parseConfig(yaml), options: { selection: {}, ...given } };
  const enrolled = [{ device: GEFORCE, host }];
  const wanted = planJobs(run.config, run.options, enrolled);
  const { jobs, notes } = withoutHarnessless(wanted, {
    hasGgml,
    build: run.config.build,
    enrolled,
  });
  const fuzz = jobs.find(({ suite }) => suite === 'fuzz');
  return {
    suites: jobs.map(({ suite }) => suite),
    notes,
    policy: fuzz && policyOf(fuzz, run, { seed: 1 }),
  };
}

test('a target that names no suites is fuzzed for 30 s, on what the change affects', () => {
  const policy = { budgetSeconds: 30, scope: 'affected' };
  expect(plan()).toMatchObject({ suites: ['ops', 'fuzz'], notes: [], policy });
  expect(plan({ yaml: 'ops: {budget: 900}\ntargets: {a: {}}' }).policy).toMatchObject(policy);
  expect(plan({ yaml: 'targets: {a: {suites: [ops]}}' }).suites).toEqual(['ops']);
});

test("a run's budget lengthens fuzzing only where the suite is named", () => {
  expect(plan({ budgetSeconds: 900 }).policy.budgetSeconds).toBe(30);
  expect(plan({ budgetSeconds: 9 }).policy.budgetSeconds).toBe(9);
  expect(plan({ budgetSeconds: 900, suites: ['fuzz'] }).policy.budgetSeconds).toBe(900);
});

test.each([
  [{ ops: 'SCALE' }, ['ops', 'fuzz'], 'SCALE'],
  [{ ops: 'SCALE,ADD(type=f32)' }, ['ops', 'fuzz'], 'SCALE'],
  [{ ops: 'ADD(type=f32)' }, ['ops'], undefined],
  [{ params: 'type=f32' }, ['ops'], undefined],
  [{ ops: 'ADD(ne=[3],seed=0)' }, ['fuzz'], 'ADD(ne=[3],seed=0)'],
])('%o goes to the suites that it is meant for', (selection, suites, fuzzed) => {
  const planned = plan({ selection });
  expect([planned.suites, planned.policy?.selection.ops]).toEqual([suites, fuzzed]);
});

test.each([
  [{ hasGgml: false }, /no `ggml-backend.h`/],
  [{ host: { ...HOST, os: 'win32' } }, /no harness for win32/],
  [{ yaml: 'build: {cmake-args: -DBUILD_SHARED_LIBS=OFF}' }, /static build/],
])('with %o a note stands for the job, unless it is the only one', (scene, why) => {
  expect(plan(scene)).toMatchObject({ suites: ['ops'], notes: [expect.stringMatching(why)] });
  expect(plan({ ...scene, suites: ['fuzz'] }).suites).toEqual(['fuzz']);
});
