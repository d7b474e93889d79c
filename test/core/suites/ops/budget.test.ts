import { expect, test } from 'vitest';
import { casesOf } from '../../../support/script.js';
import { simulateCompare } from '../../../support/simulation.ts';

const slow = (op, count, more = {}) => casesOf(op, count, () => ({ seconds: 1, ...more }));
const bulk = slow('ADD', 100);
const compare = (base, head, policy = {}, shaders = [undefined, undefined]) =>
  simulateCompare({
    base: { cases: base, shaders: shaders[0] },
    head: { cases: head, shaders: shaders[1] },
    policy: { budgetSeconds: 20, workers: 1, ...policy },
  });
const unjudged = (words) => ({ verdict: 'unjudged', reason: expect.stringContaining(words) });

test.each([
  ['fail', 'regression'],
  [undefined, 'pass'],
])('a new case at the end of the suite runs first (%s)', (does, verdict) => {
  const result = compare(bulk, [...bulk, { name: 'ROLL(n=1)', does }]);
  expect(result.verdict).toBe(verdict);
  expect(result.commands.find(({ listOnly }) => !listOnly).ops).toBe('ROLL(n=1)');
});

test("the other cases of a new case's op come next", () => {
  const old = { name: 'ROLL(n=0)' };
  const head = [...bulk, { ...old, does: 'fail' }, { name: 'ROLL(n=1)' }];
  expect(compare([...bulk, old], head).verdict).toBe('regression');
});

test('new cases that the budget does not reach are an open question', () => {
  expect(compare(bulk, [...bulk, ...slow('ROLL', 50)])).toMatchObject(
    unjudged('that head adds never ran'),
  );
});

test('a shader that compiles differently shows which op is affected', () => {
  const suite = (count, does) => [
    ...slow('ADD', 100, { shader: 'add_f32' }),
    ...slow('ROLL', count, { shader: 'roll_f32', does }),
  ];
  const shaders = ['1', '2'].map((hash) => ({ add_f32: '1', roll_f32: hash }));
  expect(compare(suite(1), suite(1, 'fail'), {}, shaders).verdict).toBe('regression');
  expect(compare(suite(50), suite(50), {}, shaders)).toMatchObject(unjudged('affects never ran'));
});

test.each([0.8, 2, 5, 20])('lost support is no pass under a budget of %d s', (budgetSeconds) => {
  const base = [{ name: 'ADD(n=1)' }, ...slow('ROLL', 89)];
  const head = [base[0], ...slow('ROLL', 89, { does: 'unsupported' })];
  expect(compare(base, head, { budgetSeconds }).verdict).toBe('regression');
});

test('lost support is found among cases that the budget would not reach', () => {
  const head = [...bulk, { name: 'ROLL(n=1)', does: 'unsupported' }];
  expect(compare([...bulk, { name: 'ROLL(n=1)' }], head).verdict).toBe('regression');
});

test('cases that neither side supports leave no question open, wherever the budget ends', () => {
  const cases = casesOf('ADD', 600, (n) => (n % 2 ? { does: 'unsupported' } : { seconds: 0.1 }));
  for (const budgetSeconds of [3, 7, 20])
    expect(compare(cases, cases, { budgetSeconds })).toMatchObject({ verdict: 'pass', notes: [] });
});

test('a question that base never answers is no pass', () => {
  const suite = (does) => [{ name: 'ADD(n=1)' }, { name: 'ROLL(n=1)', does }];
  const scene = [suite('garble'), suite('unsupported')] as const;
  expect(compare(...scene)).toMatchObject(unjudged('may have lost support'));
  expect(compare(...scene, { allowLostSupport: true }).verdict).toBe('pass');
});
