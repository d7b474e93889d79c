import { expect, test } from 'vitest';
import { selectionMatcher } from '../../../core/cases/selection.ts';
import { simulateCompare } from '../../support/simulation.ts';

const NAMES = [
  'SCALE(type=f32,ne=[32,1,1,1],scale=1e+06)',
  'SCALE(type=f16,ne=[32,1,1,1],scale=2)',
  'SOFT_MAX(type=f32,ne=[64,1,1,1],n=2)',
];

test.each([
  ['ne=[32,1,1,1]', [0, 1]],
  ['type=f32,ne=[32,1,1,1],scale=1e+06', [0]],
  ['f16.*ne=[32,1,1,1]', [1]],
  [NAMES[2], [2]],
  ['ne=\\[64,', [2]],
  ['n=[1,2]', [2]],
  ['ne=[32,1,1,2]', []],
])('-p takes a regular expression, and text that is pasted from a report: %s', (params, chosen) => {
  expect(NAMES.filter(selectionMatcher({ params }))).toEqual(chosen.map((index) => NAMES[index]));
});

test.each([
  [{ ops: 'softmax' }, 'No case matches softmax. Did you mean `-o SOFT_MAX`?'],
  [{ ops: 'SCALE(n=1)' }, 'No case matches SCALE(n=1). Did you mean `-o SCALE`?'],
  [{ ops: 'type=f32' }, 'No case matches type=f32. Parameters are chosen with `-p`.'],
  [{ ops: 'FLASH_ATTN' }, 'No case matches FLASH_ATTN.'],
  [
    { ops: 'SCALE', params: 'ne=[33,1,1,1]' },
    `No case matches the selection. Without \`-p\` there would be 2 cases, such as \`${NAMES[0]}\`.`,
  ],
])('a selection that matches nothing says what to try: %j', (selection, reason) => {
  const script = { cases: NAMES.map((name) => ({ name })) };
  const result = simulateCompare({ head: script, base: script, policy: { selection } });
  expect(result).toMatchObject({ verdict: 'unjudged', reason });
});
