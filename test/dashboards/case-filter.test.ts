import { expect, test } from 'vitest';
import { filterCases, rowsOf } from '../../dashboards/pages/job/case-filter.ts';

const NAMES = [
  'MUL_MAT(type_a=q4_0,m=16,n=1,bs=[1,1])',
  'MUL_MAT(type_a=q4_K,m=16,n=16,bs=[3,2])',
  'CLAMP(type=f32,min=1,max=2)',
  'ADD(type=f32,ne=[1,1])',
];
const rows = rowsOf({
  names: NAMES,
  outcomes: ['passed', 'passed', 'crashed', 'failed'],
  changes: [null, null, null, 'regressed'],
});
const found = (filters) => filterCases(rows, filters).map(({ name }) => NAMES.indexOf(name));

test('what changed comes first, then what else failed', () => {
  expect(found({})).toEqual([3, 2, 0, 1]);
});

test.each([
  ['n=1', [0]],
  [' N = 1 ', [0]],
  ['type_a=q4', [0, 1]],
  ['q4_k m=16', [1]],
  ['bs=[3,2], m=16', [1]],
  ['[1,', [3, 0]],
  ['.*', []],
  [NAMES[1], [1]],
])('the parameters %j find %j', (params, places) => {
  expect(found({ params })).toEqual(places);
});

test.each([
  ['eps=0', ['0.000000', '0']],
  ['eps=0.0', ['0.000000', '0']],
  ['eps=1e-6', ['0.000001', '1e-06']],
  ['eps=0.5', ['0.500000']],
  ['eps=1', ['1.000000']],
  ['eps=-1', ['-1.000000']],
])('%s takes the number by its value', (params, values) => {
  const all = '0.000000 0 0.000001 1e-06 0.500000 0.550000 1.000000 -1.000000'.split(' ');
  const names = all.map((eps) => `NORM(eps=${eps},v=0)`);
  const fitting = filterCases(rowsOf({ names, outcomes: [], changes: [] }), { params });
  expect(fitting.map(({ name }) => all[names.indexOf(name)])).toEqual(values);
});

test('a case must fit every filter', () => {
  expect(found({ op: 'MUL_MAT', outcome: 'passed', params: 'n=16' })).toEqual([1]);
  expect(found({ op: 'CLAMP', change: 'regressed' })).toEqual([]);
});
