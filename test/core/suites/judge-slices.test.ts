import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judgeEvidence } from '../../../core/suites/judge.ts';
import { judgeSlices } from '../../../core/suites/judge-slices.ts';
import { opsPolicySchema } from '../../../core/suites/ops/policy.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { matmuls, noisyTimes, simulateTiming } from '../../support/timing-simulation.ts';

const each = (slices) => Array.from({ length: slices }, (_, slice) => slice);

describe('ops in slices', () => {
  const SIZES = { ADD: 5, MUL_MAT: 300, ROLL: 4, SCALE: 6 };
  const scriptOf = (deeds = {}) => ({
    cases: Object.entries(SIZES).flatMap(([op, size]) =>
      casesOf(op, size, (n) => ({ does: deeds[`${op} ${n}`] })),
    ),
  });
  const runSlices = (scene, slices, policy = {}) =>
    each(slices).map((slice) => simulate({ ...scene, policy: { ...policy, slices, slice } }));
  const judge = (runs, { failures = [], ...policy } = {}) => {
    const build = { cmakeArgs: [], target: 'test-backend-ops' };
    const whole = opsPolicySchema.parse({ ...policy, slices: runs.length + failures.length });
    const evidence = runs.flatMap((run) => run.evidence);
    const sides = { base: { tree: 'base' }, head: { tree: 'head' } };
    return judgeSlices({ suite: 'ops', policy: whole, build, ...sides }, evidence, failures);
  };
  const gist = ({ result: { verdict, counts, changes, leftOut }, labFault }) => ({
    verdict,
    counts,
    leftOut,
    labFault,
    changes: changes.map(({ name, change }) => `${name} ${change}`),
  });

  test('come to what one task would', () => {
    const victims = ['ADD 1', 'MUL_MAT 3', 'MUL_MAT 200', 'MUL_MAT 299', 'ROLL 0', 'SCALE 5'];
    const deeds = fc.dictionary(
      fc.constantFrom(...victims),
      fc.constantFrom('fail', 'crash', 'hang', 'unsupported'),
      { maxKeys: 3 },
    );
    const property = fc.property(deeds, deeds, fc.integer({ min: 2, max: 9 }), (a, b, slices) => {
      const scene = { base: scriptOf(a), head: scriptOf(b) };
      const policy = { recheckOnBase: 'all' };
      const sliced = judge(runSlices(scene, slices, policy), policy);
      expect(gist(sliced)).toEqual(gist(judge([simulate({ ...scene, policy })], policy)));
    });
    fc.assert(property, { seed: 6, numRuns: 12 });
  });

  test('share the cases and the budget', () => {
    const slow = { cases: scriptOf().cases.map((it) => ({ ...it, seconds: 1 })) };
    const seconds = (policy) =>
      runSlices({ base: slow, head: slow }, 3, policy).map((run) => run.seconds);
    expect(Math.max(...seconds({}))).toBeLessThan(140);
    expect(Math.max(...seconds({ budgetSeconds: 90 }))).toBeLessThan(33);
  });

  test.each([
    ['cannot pass', {}, 'unjudged'],
    ['keep a regression that they found', { 'ADD 1': 'fail' }, 'regression'],
  ])('of which one never ran %s', (_, deeds, verdict) => {
    const runs = runSlices({ base: scriptOf(), head: scriptOf(deeds) }, 3).slice(0, 2);
    const { result } = judge(runs, { failures: ['The agent went silent.'] });
    expect(result.verdict).toBe(verdict);
    expect([result.reason, ...result.notes]).toContain(
      '1 of 3 slices did not run. The agent went silent.',
    );
  });

  test('that listed different cases blame nothing', () => {
    const [first] = runSlices({ base: scriptOf(), head: scriptOf() }, 2);
    const shorter = { cases: scriptOf({ 'MUL_MAT 3': 'fail' }).cases.slice(1) };
    const [, second] = runSlices({ base: scriptOf(), head: shorter }, 2);
    expect(judge([first, second]).result).toMatchObject({
      verdict: 'unjudged',
      reason: expect.stringContaining('did not list the same cases'),
    });
  });
});

describe('timing by night', () => {
  const cases = [...matmuls(20), ...matmuls(20, 'iq2_xs')];
  const night = (rotation, budgetSeconds, ratios = {}) => {
    const runs = each(3).map((slice) =>
      simulateTiming({
        cases,
        timeOf: noisyTimes(rotation + slice, { noise: 0.002, ratios }),
        policy: { rotation, budgetSeconds, slices: 3, slice },
      }),
    );
    const policy = { ...runs[0].policy, slice: null };
    const evidence = runs.flatMap((run) => run.evidence);
    const seconds = runs.reduce((sum, run) => sum + run.seconds, 0);
    return { ...judgeEvidence(evidence, { suite: 'timing', policy }), seconds };
  };

  test('rotates through every case within its budget, and times a core set each night', () => {
    const nights = [];
    for (let rotation = 0; nights.length < 12; ) {
      const { result, learnt, seconds } = night(rotation, 150);
      expect(seconds).toBeLessThan(160);
      nights.push(result.timings.map(({ name }) => name));
      rotation = learnt.rotation;
    }
    expect(nights[0].length).toBeLessThan(cases.length / 2);
    expect(new Set(nights.flat())).toEqual(new Set(cases));
    expect(cases.filter((name) => nights.every((timed) => timed.includes(name)))).not.toEqual([]);
  });

  test('confirms a slowdown in any slice', () => {
    const slower = cases.slice(4, 7);
    const { result } = night(0, 3000, Object.fromEntries(slower.map((name) => [name, 1.3])));
    const found = result.timings.filter((it) => it.result === 'slower').map(({ name }) => name);
    expect(found.sort()).toEqual(slower);
  });
});
