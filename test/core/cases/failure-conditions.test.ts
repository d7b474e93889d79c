import { expect, it } from 'vitest';
import { distinguish } from '../../../core/cases/failure-conditions.ts';

const grid = ['f16', 'q4_K', 'q5_K', 'q8_0'].flatMap((type) =>
  [1, 2, 8, 9, 16, 512].flatMap((n) =>
    ['[1,1]', '[3,2]'].map((bs) => ({
      type,
      n,
      bs,
      name: `MUL_MAT(type_a=${type},n=${n},bs=${bs})`,
    })),
  ),
);

function apart(fails) {
  const names = (cases) => cases.map(({ name }) => name);
  return distinguish(names(grid.filter(fails)), names(grid.filter((it) => !fails(it))));
}

it('finds a set of types and a threshold', () => {
  expect(apart(({ type, n }) => type.endsWith('_K') && n >= 9)).toEqual({
    conditions: ['`type_a` in q4_K, q5_K', '`n` ≥ 9'],
    exceptions: 0,
  });
});

it('takes a list as one value', () => {
  expect(apart(({ bs }) => bs === '[3,2]').conditions).toEqual(['`bs` = [3,2]']);
});

it('counts the passing cases that no condition rules out', () => {
  const diagonal = ({ type, n }) => (type === 'f16' && n === 1) || (type === 'q8_0' && n === 2);
  expect(apart(diagonal).exceptions).toBe(4);
});

it('names the few values that are spared, where most fail', () => {
  expect(apart(({ type }) => type !== 'f16').conditions).toEqual(['`type_a` other than f16']);
});

const named = (params) => params.map((it) => `OP(${it})`);

it.each([
  ['`k` not a multiple of 8', ['k=4', 'k=33', 'k=100'], ['k=8', 'k=24', 'k=256']],
  ['`k` a multiple of 32', ['k=32', 'k=96', 'k=256'], ['k=16', 'k=48', 'k=257']],
  ['`ne[0]` not a multiple of 4', ['ne=[7,2]', 'ne=[130,5]'], ['ne=[4,2]', 'ne=[64,5]']],
  ['`ne[1]` ≥ 512', ['ne=[7,512]', 'ne=[8,1000]'], ['ne=[7,4]', 'ne=[8,256]']],
  ['`mode` in 1, 3', ['mode=1', 'mode=3'], ['mode=0', 'mode=2', 'mode=4']],
  ['a `type` parameter', ['type=f32', 'type=f16'], ['n=1']],
])('says %s', (words, failing, passing) => {
  expect(distinguish(named(failing), named(passing))).toEqual({
    conditions: [words],
    exceptions: 0,
  });
});

it('drops a condition that the later ones make needless', () => {
  const passing = ['a=0,b=0,c=1', 'a=0,b=1,c=0', 'a=1,b=0,c=1', 'a=1,b=1,c=0'];
  expect(distinguish(named(['a=1,b=1,c=1']), named(passing)).conditions).toEqual([
    '`b` = 1',
    '`c` = 1',
  ]);
});
