import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { counterpartsAmong, findCounterparts } from '../../../core/cases/counterparts.ts';
import { applyNight } from '../../../core/history/case-transitions.ts';
import { simulateCompare } from '../../support/simulation.ts';

const ROWS = [
  [10, 2, 0],
  [10, 2, 1],
  [100, 2, 0],
  [100, 0.5, 1],
  [1000, 3, 1],
];
const named = (write) => ROWS.map((row) => write(...row));
const BASE = named((n, s, b) => `SCALE(type=f32,n=${n},scale=${s},bias=${b})`);

const RENAMES = {
  'one parameter': (n, s, b) => `SCALE(type=f32,n=${n},scale=${s},offset=${b})`,
  'two parameters': (n, s, b) => `SCALE(type=f32,n=${n},s=${s},b=${b})`,
  'every parameter': (n, s, b) => `SCALE(t=f32,ne=${n},s=${s},b=${b})`,
  'one to the old name of another': (n, s, b) => `SCALE(type=f32,n=${n},factor=${s},scale=${b})`,
  'their order': (n, s, b) => `SCALE(bias=${b},type=f32,scale=${s},n=${n})`,
  'names and order': (n, s, b) => `SCALE(b=${b},type=f32,s=${s},ne=${n})`,
  'names, with one more': (n, s, b) => `SCALE(type=f32,v=0,n=${n},s=${s},b=${b})`,
  'names, with one less': (n, s, b) => `SCALE(n=${n},s=${s},b=${b})`,
  'the digits of numbers': (n, s, b) => `SCALE(type=f32,n=${n},scale=${s.toFixed(6)},bias=${b})`,
  'the op': (n, s, b) => `AFFINE(type=f32,n=${n},scale=${s},bias=${b})`,
  'the op and a parameter': (n, s, b) => `AFFINE(type=f32,n=${n},scale=${s},b=${b},v=0)`,
};

describe.each(Object.entries(RENAMES))('when head changes %s', (_, write) => {
  const head = named(write);

  it('a case that fails on base is still pre-existing', () => {
    const script = (names) => ({
      cases: names.map((name, index) => ({ name, does: index === 1 ? 'fail' : undefined })),
    });
    const result = simulateCompare({ base: script(BASE), head: script(head) });
    expect(result.changes).toMatchObject([{ name: head[1], change: 'pre-existing' }]);
  });

  it('each case keeps its history', () => {
    const night = (names) => ({
      states: new Map(names.map((name) => [name, 'passed'])),
      complete: true,
    });
    const first = applyNight({ names: [], states: new Uint8Array() }, night(BASE));
    const { transitions } = applyNight(first, night(head));
    expect(transitions.flatMap(({ formerNumber }) => formerNumber ?? [])).toEqual([0, 1, 2, 3, 4]);
  });
});

it('finds one case under its old parameters, as a bisection asks', () => {
  const head = named(RENAMES['two parameters']);
  expect(head.map((name) => counterpartsAmong([name], BASE).get(name))).toEqual(BASE);
});

it.each([
  ['other values', ['SCALE(type=f32,n=10,scale=7,bias=0)']],
  ['another test of the op', ['SCALE(type=f32,rows=7,eps=0.1,view=1)']],
  ['another op with a case like it', ['ROLL(type=f32,n=10,scale=2,bias=0)']],
  ['another op with the same values', named((n, s, b) => `ROLL(t=f32,a=${n},b=${s},c=${b})`)],
  ['either of two like ops', ['A', 'B'].flatMap((op) => BASE.map((it) => it.replace('SCALE', op)))],
])('does not take %s for a new name', (_, head) => {
  expect(findCounterparts(head, BASE)).toEqual(new Map());
});

it('does not take a new op for one that is still there', () => {
  const head = [BASE[0], ...named(RENAMES['the op'])];
  expect([...findCounterparts(head, BASE).keys()]).toEqual([BASE[0]]);
});

it('tells like ops apart by their names', () => {
  const base = ['RELU(n=1)', 'GELU(n=1)'];
  const head = ['UNARY_GELU(n=1)', 'UNARY_RELU(n=1)'];
  const counterparts = findCounterparts(head, base);
  expect(head.map((name) => counterparts.get(name))).toEqual(['GELU(n=1)', 'RELU(n=1)']);
});

it('follows any renaming and order of parameters whose values tell them apart', () => {
  const row = fc.array(fc.nat(3), { minLength: 5, maxLength: 5 });
  const rows = fc.uniqueArray(row, { minLength: 1, maxLength: 30, selector: String });
  const columns = [0, 1, 2, 3, 4];
  const order = fc.shuffledSubarray(columns, { minLength: 5 });
  const property = fc.property(rows, order, fc.subarray(columns), (table, shuffled, renamed) => {
    const write = (keys, keyOf) =>
      table.map((it) => `OP(${keys.map((key) => `${keyOf(key)}=${10 * key + it[key]}`)})`);
    const base = write(columns, (key) => `p${key}`);
    const head = write(shuffled, (key) => `${renamed.includes(key) ? 'q' : 'p'}${key}`);
    const counterparts = findCounterparts(head, base);
    expect(head.map((name) => counterparts.get(name))).toEqual(base);
  });
  fc.assert(property, { seed: 10, numRuns: 100 });
});

describe('in a change to tests alone that adds a parameter', () => {
  const withParameter = (v, broken?) =>
    BASE.map((name, index) => ({
      name: name.replace(')', `,v=${v})`),
      does: index === broken ? 'fail' : undefined,
    }));
  const compare = (cases) =>
    simulateCompare({
      base: { cases: BASE.map((name) => ({ name })) },
      head: { cases },
      policy: { testsOnly: true },
    });

  it('a case that base passes has regressed', () => {
    expect(compare(withParameter(0, 2))).toMatchObject({
      verdict: 'regression',
      changes: [{ change: 'regressed' }],
    });
  });

  it('a second variant of that case is new, and only exposed', () => {
    expect(compare([...withParameter(0), ...withParameter(1, 2)])).toMatchObject({
      verdict: 'pass',
      changes: [{ change: 'exposed' }],
    });
  });
});
