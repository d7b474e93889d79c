import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Catalogue } from '../../../core/cases/catalogue.ts';
import { blendDurations } from '../../../core/engine/durations.ts';
import { inSlice } from '../../../core/engine/slicing.ts';
import { judgeOps } from '../../../core/suites/ops/judge/judge.ts';
import { opsPolicySchema } from '../../../core/suites/ops/policy.ts';
import { split } from '../../../core/suites/ops/splitting.ts';
import { casesOf } from '../../support/script.js';
import { simulate, simulateCompare } from '../../support/simulation.ts';

const durations = { 'ADD 0': 10, 'MUL_MAT 0': 100, 'MUL_MAT 1': 100 };

function policyAfterSplit(policy, chances) {
  const whole = opsPolicySchema.parse(policy);
  return { ...whole, ...split(whole, { durations, idleDevices: 4, ...chances }) };
}

test.each([
  ['a long job', {}, {}, 4],
  ['one with more devices than it can use', {}, { idleDevices: 50 }, 10],
  ['one in a busy lab', {}, { idleDevices: -3 }, 1],
  ['one that was never measured', {}, { durations: {} }, 1],
  ['a short selection', { selection: { ops: 'add' } }, {}, 1],
  ['that selection repeated', { selection: { ops: 'add' }, repeats: 6 }, {}, 3],
  ['a selection by parameters', { selection: { params: 'f16' } }, {}, 1],
  ['a short scope', { scope: 'affected', wideningReason: null }, {}, 1],
  ['a scope that is widened', { scope: 'affected' }, {}, 4],
  ['a budget with room for two hangs', { budgetSeconds: 1200 }, {}, 2],
  ["a night's", { slices: 7 }, {}, 7],
])('the slices of %s', (_, policy, chances, slices) => {
  expect(policyAfterSplit(policy, chances).slices).toBe(slices);
});

test('a job is dealt by time once it was measured, and before that by count', () => {
  expect(policyAfterSplit({}, {}).durations).toEqual(durations);
  expect(policyAfterSplit({ slices: 2 }, { durations: {} })).not.toHaveProperty('durations');
});

test('slices that follow one measured job get equal time, and find what it would', () => {
  const slowAtFirst = (n) => ({ seconds: n < 128 ? 2 : 0.1 });
  const base = { cases: [...casesOf('MUL_MAT', 256, slowAtFirst), ...casesOf('ADD', 40)] };
  const { learnt, seconds } = simulateCompare({ base, head: base });
  const head = { cases: [...base.cases, ...casesOf('NEW', 1, () => ({ does: 'fail' }))] };
  const policy = policyAfterSplit({}, { durations: learnt.durations });
  const slices = [0, 1, 2, 3].map((slice) =>
    simulate({ base, head, policy: { ...policy, slice } }),
  );

  expect(Math.max(...slices.map((it) => it.seconds))).toBeLessThan(seconds / (0.85 * 4));
  const evidence = slices.flatMap((it) => it.evidence);
  expect(judgeOps(evidence, policy).result).toMatchObject({
    verdict: 'regression',
    counts: { passed: 296, failed: 1, 'not-run': 0 },
  });
});

test('each wanted case is in exactly one slice, whatever was measured', () => {
  const catalogue = new Catalogue();
  catalogue.append([...casesOf('A', 100), ...casesOf('B', 33)].map(({ name }) => name));
  const measured = fc.dictionary(fc.constantFrom('A 0', 'A 3', 'A 9', 'B 1', 'C 0'), fc.nat(50));
  const wanted = fc.subarray(catalogue.ids());
  const property = fc.property(measured, wanted, fc.nat(7), (durations, cases, more) => {
    const slices = more + 1;
    const hands = Array.from({ length: slices }, (_, slice) =>
      inSlice(catalogue, cases, { slice, slices, durations }),
    );
    expect(hands.flat().sort((a, b) => a - b)).toEqual(cases);
  });
  fc.assert(property, { seed: 1 });
});

test('a measurement moves what was known half the way, and leaves the rest', () => {
  expect(blendDurations({ a: 4, b: 1 }, { a: 2, c: 5 })).toEqual({ a: 3, b: 1, c: 5 });
});
