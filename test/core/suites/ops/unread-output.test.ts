import { describe, expect, test } from 'vitest';
import { MAX_CASES } from '../../../../core/cases/packing.ts';
import { diagnoseLines } from '../../../../core/diagnosis/diagnose.ts';
import { readPerfRow } from '../../../../core/ggml/timing-output.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare, simulateOps } from '../../../support/simulation.ts';

const plain = casesOf('ADD', 4);

describe.each([
  'SCALE(n=#,act=gelu(tanh))',
  'SCALE(act=gelu(tanh),n=#)',
  'SCALE(f=a(b(c(1,2),d)),n=#)',
  'SCALE(range=[0,1),n=#)',
  'SCALE(range=(0,1],n=#)',
  'SCALE(note=(a): b,n=#)',
  'scale_v2(n=#)',
  '2D-SCALE+BIAS(n=#,µ=1)',
  'FUSED SCALE(n=#)',
  'SCALE,BIAS(n=#)',
])('a case named %s', (form) => {
  const names = ['0', '1', '2', '3'].map((n) => form.replace('#', n));
  const suite = (broken: string[]) => ({
    cases: [...plain, ...names.map((name) => ({ name, does: broken.includes(name) && 'fail' }))],
  });

  test('passes, and is blamed when it breaks', () => {
    expect(simulateOps({ head: suite([]) })).toMatchObject({
      verdict: 'pass',
      counts: { passed: 8 },
    });
    const broken = names.slice(1, 3);
    const { verdict, changes } = simulateCompare({ base: suite([]), head: suite(broken) });
    expect(verdict).toBe('regression');
    expect(changes).toMatchObject(broken.map((name) => ({ name, change: 'regressed' })));
  });

  test('is read from a log, and from a row of timings', () => {
    const [first, second] = names;
    const log = [`[SCALE] ERR = 0.5 > 0.1   ${first}: FAIL`, 'Failing tests:', `  ${second}`];
    expect(diagnoseLines(log).failedCases).toEqual([first, second]);
    expect(readPerfRow(`  ${first}:     8 runs -   1.50 us/run -  1 kB/run`)?.name).toBe(first);
  });
});

const replacing = (from, to) => ({
  cases: plain,
  rewrite: (line, isListing) => (isListing ? line : line.replace(from, to)),
});

test.each([
  [
    'a failing case that was never listed',
    { cases: [...plain, { name: 'ROLL(n=1)', does: 'fail', unlisted: true }] },
    'ROLL(n=1): FAIL',
  ],
  [
    'a case with no name in the listing',
    { cases: [...plain, { name: 'ROLL without parentheses', does: 'fail' }] },
    'ROLL without parentheses: not supported',
  ],
  ['more cases in the totals', replacing('4/4 tests', '9/9 tests'), '9/9 tests passed'],
  ['a failure in the totals', replacing('4/4 tests', '3/4 tests'), '3/4 tests passed'],
  [
    'a stranger in the failing list',
    replacing('4/4 tests passed', '$&\nFailing tests:\n  ROLL(n=1)'),
    'ROLL(n=1)',
  ],
  ['a failed backend', replacing('2/2 backends', '1/2 backends'), 'no failing case'],
  [
    'exit code 1 with no summary',
    { ...replacing(/.* passed/, ''), atExit: 1, exitAfter: plain[0].name, exitAs: { code: 1 } },
    'no failing case',
  ],
  ['a very long name', { cases: [...plain, { name: `ROLL(n=${'1'.repeat(2000)})` }] }, '1,024'],
  ['an endless name', { cases: [...plain, { name: `ROLL(n=${'1'.repeat(20_000)})` }] }, '1,024'],
  ['a name that repeats too often', { cases: Array(70).fill(plain[0]) }, '64 times'],
])('%s is no pass', (_, head, shown) => {
  const unjudged = { verdict: 'unjudged', reason: expect.stringContaining(shown) };
  expect(simulateOps({ head })).toMatchObject(unjudged);
  expect(simulateCompare({ base: { cases: plain }, head })).toMatchObject(unjudged);
});

test('a listing of too many cases is refused', () => {
  const head = { cases: casesOf('A', MAX_CASES + 1) };
  expect(simulateOps({ head })).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining('more than 200,000 cases'),
  });
});

test('a line that is garbled once is made up for by a rerun', () => {
  let lines = 0;
  const head = replacing(/ADD.*n=2.*/, (line) => (lines++ === 0 ? 'AD\uFFFD: OK' : line));
  expect(simulateOps({ head })).toMatchObject({ verdict: 'pass', counts: { passed: 4 } });
});

test('unread output does not hide a regression', () => {
  const head = {
    cases: [
      { ...plain[0], does: 'fail' },
      { name: 'ROLL(n=1)', unlisted: true },
    ],
  };
  expect(simulateCompare({ base: { cases: [plain[0]] }, head }).verdict).toBe('regression');
  expect(simulateOps({ head }).verdict).toBe('failure');
});

test('what a selection leaves out is said, with a base and without', () => {
  const head = { cases: [...plain, ...casesOf('ROLL', 3)] };
  const scene = { head, policy: { selection: { ops: 'ROLL', params: 'n=[01]' } } };
  const leftOut = [{ cases: 5, reason: 'outside the selection (`-o`, `-p`)' }];
  expect(simulateOps(scene).leftOut).toEqual(leftOut);
  expect(simulateCompare({ ...scene, base: head }).leftOut).toEqual(leftOut);
});
