import { expect, test } from 'vitest';
import { renderCsv } from '../../../core/reports/csv.ts';
import { renderResult } from '../../../core/reports/result.ts';
import { renderRun } from '../../../core/reports/run.ts';
import { labeller } from '../../../core/reports/timing/labels.ts';
import { timingBlocks } from '../../../core/reports/timing/tables.ts';
import { mapsOf } from '../../../core/reports/timing/type-size-map.ts';
import { fitMarkdown } from '../../../core/reports/truncate-markdown.ts';
import { WITH_HARNESS } from '../../support/resident-simulation.ts';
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
  const [main, all] = text.split('<details><summary>All 18 op cases</summary>');
  expect(main.match(/^\| -/gm)).toHaveLength(1);
  expect(main).toMatch(
    /\| `MUL_MAT` q4_K\/q5_K, m=4096, n=512, k=14336 \(2 cases\) \| \*\*\+7\.\d% slower\*\* .* \| no change \|/,
  );
  expect(main).toContain('| 15 other op cases | no change | no change |');
  expect(main).toContain('| Confirmed over 5% slower, faster | 11%, 6% | 0%, 0% |');
  expect(all).toMatch(/`MUL_MAT` q4_K, m=4096, n=512, k=14336 \| [\d.]+ → 107 µs, \*\*\+7/);
});

test('every case has a row with its shape and both times, folded, when nothing changed too', () => {
  const [main, all] = renderResult(timed({}), 'markdown').split('<details>');
  expect(main).toContain('| 18 op cases |');
  const rows = all.match(
    /^\| `MUL_MAT` \w+, m=4096, n=\d+, k=14336 \| [\d.]+ µs \| [\d.]+ µs \|/gm,
  );
  expect(rows).toHaveLength(18);
  expect(renderResult(timed({}), 'terminal').match(/k=14336/g)).toHaveLength(18);
});

test('a folded table that is cut to fit still closes', () => {
  const text = fitMarkdown([timingBlocks(timed({}))], 1500);
  expect(text).toMatch(/<details>.*k=14336.*<\/details>\n\nCut to fit/s);
});

test('many changes of one op are mapped by type and size, and the largest of each way have rows', () => {
  const slower = Object.fromEntries(cases.slice(0, 14).map((name) => [name, 1.2]));
  const result = timed({ ...slower, [matmul('f16', 512)]: 0.9 }, { ...WITH_HARNESS });
  const [main] = renderResult(result, 'markdown').split('<details>');
  expect(main).toContain('| `MUL_MAT` | n=1 | n=8 | n=512 |');
  expect(main).toMatch(/^\| f16 \| = \| = \| \*\*-\d+\.\d%\*\* \|$/m);
  expect(main).toMatch(/`MUL_MAT` f16, m=4096, n=512, k=14336 .* faster/);
});

test('a map has at most a dozen sizes, and every case', () => {
  const names = Array.from({ length: 200 }, (_, n) => `SUM(type=f32,ne=[${(n + 1) ** 3},2])`);
  const [{ sizes, rows }] = mapsOf(names.map((name) => ({ name, subject: 'op', ratio: 1 })));
  expect(sizes.length).toBeLessThanOrEqual(12);
  expect(rows[0].cells.flat()).toHaveLength(200);
});

test('the summary counts no inconclusive case as faster', () => {
  const result = timed({ [cases[0]]: 0.5 }, { cases: [cases[0]], tests: 'FAIL' });
  expect(result.timingSummary).toMatchObject({ shareFaster: 0, best: 1, geometricMean: 1 });
});

test("the two sides' build times are not compared", () => {
  const build = (seconds) => ({ seconds, libraryBytes: 1e6, untested: [], failure: null });
  const result = { ...timed({}), builds: { base: build(212), head: build(5.9) } };
  expect(renderResult(result, 'markdown')).not.toMatch(/3m 32s → /);
});

test('a change that was only surveyed does not look confirmed', () => {
  const result = timed({ [cases[0]]: 1.5 }, { cases: [cases[0]], policy: { budgetSeconds: 14 } });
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
  expect(renderResult(result, 'markdown')).toContain('? surveyed only | |');
});

test('a row is told apart from a case that has no time', () => {
  const timeOf = (name) => (name === cases[0] ? 100 : 0);
  const text = renderResult(timed({}, { cases: cases.slice(0, 2), timeOf }), 'markdown');
  expect(text).toContain('| `MUL_MAT` q4_0, m=4096, n=1, k=14336 |');
});

test("a model's row is named by its test, and by the settings that differ", () => {
  const rows = ['pp16', 'tg4'].map((test) => `m.gguf(test=${test},fa=1,depth=0,kv=f16,batch=512)`);
  expect(labeller(rows)([rows[0]])).toBe('`m.gguf` pp16');
});
