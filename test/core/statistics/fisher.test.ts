import { expect, it } from 'vitest';
import { fisherWorse } from '../../../core/statistics/fisher.ts';

it.each([
  [5, 5, 0, 5, 1 / 252],
  [3, 4, 1, 4, 17 / 70],
  [3, 3, 0, 7, 1 / 120],
  [0, 9, 4, 9, 1],
])('gives %i of %i against %i of %i its exact chance', (a, n, b, m, chance) => {
  expect(fisherWorse({ failures: a, runs: n }, { failures: b, runs: m })).toBeCloseTo(chance, 8);
});
