import fc from 'fast-check';
import { expect, it } from 'vitest';
import { judgeOps } from '../../../../core/suites/ops/judge/judge.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare } from '../../../support/simulation.ts';

const CASES = 150;
const suite = (deeds = {}) => ({
  cases: casesOf('ADD', CASES, (n) => ({ seconds: 1, does: deeds[n] })),
});
const compare = (base, head, policy = {}, cores = 4) =>
  simulateCompare({ base, head, cores, policy: { tellsEarly: true, ...policy } });
const marks = ({ evidence }) => evidence.filter(({ type }) => type === 'first-red');
const surveys = ({ commands }) => commands.filter((it) => it.activity === 'testing on head');

it.each([
  ['fail', 4],
  ['fail', 1],
  ['crash', 4],
  ['crash', 1],
])('a case that does %s under -j %i is confirmed before most others run', (does, cores) => {
  const run = compare(suite(), suite({ 5: does, 140: 'fail' }), {}, cores);
  const [mark, ...later] = marks(run);
  const soFar = run.evidence.slice(0, run.evidence.indexOf(mark));
  const { result } = judgeOps(soFar, run.policy);
  expect(result.verdict).toBe('regression');
  expect(result.counts['not-run']).toBeGreaterThan(0.6 * CASES);
  expect(later).toEqual([]);
  expect(run.counts).toMatchObject({ passed: CASES - 2, 'not-run': 0 });
});

it('does not pause for a case that base is known to fail', () => {
  const broken = suite({ 5: 'fail' });
  const run = compare(broken, broken, { recheckOnBase: ['ADD(type=f32,n=5)'] });
  expect(surveys(run)).toHaveLength(1);
  expect(marks(run)).toEqual([]);
});

it('stops pausing after three failures that base has too', () => {
  const broken = suite(Object.fromEntries([5, 30, 55, 80, 105, 130].map((n) => [n, 'fail'])));
  const run = compare(broken, broken);
  expect(surveys(run)).toHaveLength(4);
  expect(marks(run)).toEqual([]);
});

it('ends in the same changes as a run that does not pause', () => {
  const deed = fc.constantFrom('fail', 'crash', 'hang', 'unsupported');
  const deeds = fc.dictionary(fc.nat(40).map(String), deed, { maxKeys: 4 });
  const outline = ({ verdict, counts, changes }) => ({
    verdict,
    counts,
    changes: changes.map(({ name, change }) => `${name} ${change}`).sort(),
  });
  const property = fc.property(deeds, deeds, fc.constantFrom(1, 4), (before, after, cores) => {
    const [base, head] = [suite(before), suite(after)];
    const unpaused = compare(base, head, { tellsEarly: false }, cores);
    expect(outline(compare(base, head, {}, cores))).toEqual(outline(unpaused));
    expect(marks(unpaused)).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});
