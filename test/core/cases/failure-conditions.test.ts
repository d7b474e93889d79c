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
