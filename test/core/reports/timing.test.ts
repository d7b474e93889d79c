import { expect, test } from 'vitest';
import { renderCsv } from '../../../core/reports/csv.ts';
import { renderResult } from '../../../core/reports/result.ts';
import { renderRun } from '../../../core/reports/run.ts';
import { noisyTimes, simulateTiming } from '../../support/timing-simulation.ts';

const matmul = (type, n) => `MUL_MAT(type_a=${type},type_b=f32,m=4096,n=${n},k=14336)`;
const cases = ['q4_0', 'q4_K', 'q5_K', 'q6_K', 'q8_0', 'f16'].flatMap((type) =>
  [1, 8, 512].map((n) => matmul(type, n)),
);

function timed(ratios, more = {}) {
  const timeOf = noisyTimes(1, { noise: 0.001, ratios });
  return simulateTiming({ cases, timeOf, ...more }).result;
}

function runOf(results) {
  const side = (label) => ({ label, commit: null, env: {} });
  const jobs = Object.entries(results).map(([target, result]) => {
    return { target, suite: 'timing', required: true, state: 'done', result };
  });
  return {
    repository: 'ggml',
    base: side('master'),
    head: side('tune'),
    verdict: 'pass',
    notes: [],
    jobs,
  };
}

test('two targets share one table, in which a family is one row', () => {
  const ratios = {
    [matmul('q4_K', 512)]: 1.07,
    [matmul('q5_K', 512)]: 1.07,
    [matmul('f16', 1)]: 0.8,
  };
  const run = runOf({ rtx3090: timed(ratios), gb10: timed({}) });
  const text = renderRun(run, 'markdown');
  expect(text.match(/^\| -/gm)).toHaveLength(1);
  expect(text).toMatch(
    /\| `MUL_MAT` q4_K\/q5_K, n=512 \(2 cases\) \| \*\*\+7\.\d% slower\*\* .* \| no change \|/,
  );
  expect(text).toContain('| 15 other op cases | no change | no change |');
  expect(text).toContain('| Over 5% slower, faster | 11%, 6% | 0%, 0% |');
  expect(text).not.toContain('14336');
});

test('a change that was only surveyed does not look confirmed', () => {
  const result = timed({ [cases[0]]: 1.5 }, { cases: [cases[0]], policy: { budgetSeconds: 6 } });
  const text = renderResult(result, 'markdown');
  expect(text).toMatch(/\| 100 µs \| 150 µs \| .*FLOPS \| \+\d\d\.\d%\? surveyed only \| ≈ /);
  expect(text).not.toContain('slower**');
});

test('a formula in the CSV stays text', () => {
  const { timings } = timed({}, { cases: [cases[0]] });
  const csv = renderCsv([{ target: 'a', device: { name: '=SUM(A1)' }, timings }]);
  expect(csv.split('\n')[1]).toContain(`a,'=SUM(A1),"${cases[0]}",same,`);
});

test('from twofold up, a slowdown is a factor', () => {
  const result = timed({ [cases[0]]: 15.6, [cases[1]]: 1.9 }, { cases: cases.slice(0, 2) });
  const text = renderResult(result, 'markdown');
  expect(text).toContain('2 got up to 15.6× slower.');
  expect(text).toContain('**15.6× slower** | 15.6 to 15.6× |');
  expect(text).toMatch(/\*\*\+[89]\d\.\d% slower\*\*/);
});

test('one pair of a case with no history says nothing of what could have been seen', () => {
  const result = timed({}, { cases: [cases[0]], policy: { budgetSeconds: 6 } });
  expect(result.timings).toMatchObject([{ pairs: 1, sensitivity: null }]);
  expect(renderResult(result, 'markdown')).toContain('Smallest visible change: unknown.');
});

test('a row is told apart from a case that has no time', () => {
  const timeOf = (name) => (name === cases[0] ? 100 : 0);
  const text = renderResult(timed({}, { cases: cases.slice(0, 2), timeOf }), 'markdown');
  expect(text).toContain('| `MUL_MAT` n=1 |');
});
