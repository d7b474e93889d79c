import { expect, test } from 'vitest';
import { readGgufHeader } from '../../../../core/ggml/gguf-header.ts';
import { tinyModel } from '../../../../core/ggml/tiny-models.ts';
import { narrowed } from '../../../../core/planning/narrow-spec.ts';
import { renderResult, renderTuning } from '../../../../core/reports/result.ts';
import { WITH_HARNESS } from '../../../support/resident-simulation.ts';
import { matmuls, simulateTiming } from '../../../support/timing-simulation.ts';

const simulate = (policy, more) =>
  simulateTiming({ ...WITH_HARNESS, cases: matmuls(3), timeOf: () => 100, policy, ...more });
const timed = ({ timings }) => timings.map(({ name }) => name);

test('a shape that no list has is timed, and one that is impossible is explained', () => {
  const [shape, impossible] = [512, 100].map((k) => `MUL_MAT(type_a=q4_K,m=64,n=3,k=${k})`);
  const run = simulate({ selection: { ops: `${shape},${impossible}` } });
  expect(run.timings).toMatchObject([{ name: shape, result: 'same', method: 'resident' }]);
  expect(run.notes.join()).toContain('a row of q4_K is a multiple of 256, not 100');
});

test.each([
  ['passed', null, { result: 'faster' }],
  ['wrong', 'OK', { doubt: 'fails-tests' }],
  ['discarded', 'OK', { doubt: 'untested' }],
])('a faster shape is checked at that shape, where it is %s', (graphs, tests, row) => {
  const selection = { ops: 'MUL_MAT(type_a=q4_K,m=64,n=3,k=512)' };
  const timeOf = (_, side) => (side === 'head' ? 50 : 100);
  expect(simulate({ selection }, { timeOf, graphs, tests }).timings).toMatchObject([row]);
});

const MODEL_OPS = {
  ops: false,
  modelOps: true,
  models: [{ source: 'tiny-moe-q4_K' }],
  matrix: { prompt: [0] },
};
const OUTPUT = 'MUL_MAT(type_a=q6_K,m=256,n=1,k=256)';
const slowOutput = (graph, side) => (side === 'head' && graph.includes('q6_K') ? 290 : 100);

test("a model's ops are timed at its shapes, and weighted by how often a token needs them", () => {
  const run = simulate(MODEL_OPS, { timeOf: slowOutput });
  expect(Object.fromEntries(run.evidence.find(({ type }) => type === 'model-ops').ops)).toEqual({
    'MUL_MAT(type_a=q4_K,m=256,n=1,k=256)': 4,
    'MUL_MAT(type_a=q4_K,m=128,n=1,k=256)': 4,
    'MUL_MAT(type_a=f32,m=4,n=1,k=256)': 2,
    'MUL_MAT_ID(type_a=q4_K,m=256,n=1,k=256,used=2,unused=2,shared_b=1)': 4,
    'MUL_MAT_ID(type_a=q4_K,m=256,n=1,k=256,used=2,unused=2,shared_b=0)': 2,
    'FLASH_ATTN_EXT(type_k=f16,hsk=64,kv=256,n=1,heads=2,gqa=2,mask=zeros,f32_sums=1)': 2,
    [OUTPUT]: 1,
  });
  expect(run.timings).toHaveLength(7);
  expect(run.named('slower')).toEqual([OUTPUT]);
  expect(run.timingSummary.predictions).toMatchObject([{ ratio: expect.closeTo(1.1) }]);
  expect(renderResult(run.result, 'markdown')).toMatch(
    /predict -9\.1% tokens a second .* 526 → 478 t\/s/,
  );
});

test.each([
  ['is fast for being wrong', 50, { graphs: 'wrong' }],
  ['has no time', { printed: 'not supported' }, {}],
])('nothing is predicted from an op that %s, and a note says so', (_, time, more) => {
  const timeOf = (graph, side) => (side === 'head' && graph.includes('q6_K') ? time : 100);
  const run = simulate(MODEL_OPS, { timeOf, ...more });
  expect(run.timingSummary.predictions).toEqual([]);
  expect(run.notes.join()).toContain('No speed is predicted for 1 row');
});

test('a prediction whose interval allows no change is marked as an estimate', () => {
  const { result } = simulate(MODEL_OPS, { timeOf: (_, side) => (side === 'head' ? 100.2 : 100) });
  expect(renderResult(result, 'markdown')).toContain('predict -0.2%? tokens a second');
});

test("several heads' predictions stand in their table", () => {
  const heads = [slowOutput, () => 100].map((timeOf, at) => ({
    ...simulate(MODEL_OPS, { timeOf }).result,
    label: `head${at}`,
  }));
  expect(renderTuning(heads, 'markdown')).toMatch(
    /\| `tiny-moe-q4_K` tg128.*predicted.* \| 526 t\/s \| 478 t\/s \| 526 t\/s \|/,
  );
});

test('base is not called the best while a gain is unconfirmed', () => {
  const timeOf = (_, side) => (side === 'head' ? 50 : 100);
  const { result } = simulate({ budgetSeconds: 10 }, { timeOf });
  expect(renderTuning([{ ...result, label: 'a' }], 'markdown')).toContain('| -50.0%? | ? |');
});

test("a bisection times one of a model's ops again by its name alone", () => {
  const spec = { suite: 'timing', policy: simulate(MODEL_OPS).policy };
  expect(timed(simulate(narrowed(spec, { cases: [OUTPUT] }).policy))).toEqual([OUTPUT]);
});

test("without the harness a model's ops are not timed, and the reason says why", () => {
  const run = simulate(MODEL_OPS, { harness: { problem: 'it is switched off' } });
  expect(run).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining('switched off'),
  });
});

test('a header that is cut short, or of another kind of file, is refused', () => {
  const bytes = Buffer.concat(tinyModel('tiny-dense-f32'));
  expect(() => readGgufHeader(bytes.subarray(0, 900))).toThrow('cut short');
  expect(() => readGgufHeader(bytes.subarray(1))).toThrow('no GGUF file');
});
