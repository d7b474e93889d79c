import { describe, expect, test } from 'vitest';
import { outcomeOf } from '../../../../core/graphs/outcome.ts';
import { shippedTwin } from '../../../../core/twins/shipped.ts';
import { PASSED, simulateFuzz, WRONG } from './simulation.ts';

const LAVAPIPE = 'llvmpipe (LLVM 19.1.7, 256 bits)';
const DECLINED = { status: 'unsupported' };
const edited = () => 1;
const isBf16 = ({ params }) => params.get('type') === 'bf16';
const isOffset = ({ params }) => Boolean(params.get('a')?.includes('off'));

describe('a change that adds support', () => {
  const adding = (ops, { base, head }) =>
    simulateFuzz({ ops, base, head: { code: isBf16, ...head } });

  test("is not blamed for an old bug of the op's other types, but is for one of its own", () => {
    const old = (graph) => isOffset(graph) && WRONG;
    const base = { outcome: (graph) => (isBf16(graph) ? DECLINED : old(graph)) };
    const harmless = adding('SQR', { base, head: { outcome: old } });
    expect(harmless).toMatchObject({ verdict: 'pass', changes: [] });
    expect(harmless.notes).toContainEqual(expect.stringMatching(/on head alone.*`SQR\(type=bf16/));

    const outcome = (graph) => old(graph) || (isBf16(graph) && graph.columns > 8 && WRONG);
    expect(adding('SQR', { base, head: { outcome } }).changes).toMatchObject([
      { name: 'SQR(type=bf16,ne=[9],seed=0)', change: 'regressed' },
    ]);
  });

  test('is not blamed for an assertion that base hits in other ops', () => {
    const abortWith = (message) => (graph) =>
      isOffset(graph) && { ...WRONG, kind: 'abort', message };
    const old = abortWith('ggml-vulkan.cpp: GGML_ASSERT(misalign == 0) failed');
    const base = { outcome: () => DECLINED, abort: (graph) => graph.op === 'ARGMAX' && old(graph) };
    expect(adding('SQR', { base, head: { outcome: old } }).verdict).toBe('pass');
    const outcome = abortWith('ggml-vulkan.cpp: GGML_ASSERT(offset == 0) failed');
    expect(adding('SQR', { base, head: { outcome } }).verdict).toBe('regression');
  });

  test('is blamed for a wrong op that base does not have at all', () => {
    const message = 'this ggml has no ggml_sqr';
    const base = { outcome: () => outcomeOf({ status: 'discarded', message, permille: 0 }) };
    const head = { code: edited, outcome: ({ columns }) => columns > 8 && WRONG };
    expect(adding('SQR', { base, head }).changes).toMatchObject([
      { name: 'SQR(ne=[9],seed=0)', change: 'regressed' },
    ]);
  });
});

test('an error that was already close to its tolerance is blamed only if it grows severalfold', () => {
  const withError = (scale) => ({
    code: () => scale,
    outcome({ columns }) {
      const severity = (scale * Math.log2(columns)) / 12;
      return { ...(severity > 1 ? WRONG : PASSED), severity };
    },
  });
  const verdictAt = (scale) =>
    simulateFuzz({ base: withError(1), head: withError(scale), ops: 'SUM_ROWS' }).verdict;
  expect([1.5, 6].map(verdictAt)).toEqual(['pass', 'regression']);
});

test('traces that hide some of the work count as changed', () => {
  const head = { isOpaque: true, outcome: () => WRONG };
  expect(simulateFuzz({ base: { isOpaque: true }, head, ops: 'SQR' }).verdict).toBe('regression');
});

describe('a harness that fails in the middle of a job', () => {
  const when = (condition) => (request) => condition(request) && 'it did not start (SIGSEGV)';
  const isBatch = ({ names }) => names.length > 1;
  const failing = { code: edited, outcome: ({ columns }) => columns > 8 && WRONG };

  test.each([
    ["head's traces", {}, { ...failing, problem: when(isBatch) }],
    ["base's reruns", { problem: when(({ repeats }) => repeats > 0) }, failing],
  ])('gives no green without %s', (_, base, head) => {
    const job = simulateFuzz({ base, head, ops: 'SQR' });
    expect([job.verdict, job.isInapplicable]).toEqual(['unjudged', undefined]);
    expect(job.reason).toContain('it did not start (SIGSEGV)');
  });

  test('is tried again', () => {
    let batches = 0;
    const problem = when((request) => isBatch(request) && batches++ === 0);
    expect(simulateFuzz({ base: {}, head: { ...failing, problem }, ops: 'SQR' }).verdict).toBe(
      'regression',
    );
  });

  test('is only a note if it takes a setting of the device', () => {
    const problem = when(({ validates }) => validates);
    const job = simulateFuzz({ base: {}, head: { code: edited, problem }, ops: 'SQR' });
    expect(job.verdict).toBe('pass');
    expect(job.notes).toContainEqual(expect.stringMatching(/validation=gpu.*did not start/));
  });
});

test('a job stands aside if the CPU refuses all that the change affects', () => {
  const head = { code: isBf16, outcome: () => ({ status: 'discarded', message: 'no bf16' }) };
  const job = simulateFuzz({ base: {}, head, ops: 'SQR' });
  expect(job).toMatchObject({ verdict: 'unjudged', isInapplicable: true });
});

test('a pass says how many of the changed pipelines it did not reach', () => {
  const head = { code: ({ columns }) => columns };
  const job = simulateFuzz({ base: {}, head, ops: 'SQR', settings: { budgetSeconds: 1 } });
  expect(job.reason).toMatch(/none regressed\. \d+ of the \d+ changed pipelines did not run\.$/);
});

test('where every graph runs, those that the change affects still get half of the time', () => {
  const { ran } = simulateFuzz({
    base: {},
    head: { code: ({ op }) => op === 'SQR' },
    ops: 'SQR,SQRT,LOG,SIN,COS,EXP,ABS,NEG',
    settings: { budgetSeconds: 30 },
    facts: { wideningReason: 'the sides have different variables' },
  });
  const share = ran.filter(({ op }) => op === 'SQR').length / ran.length;
  expect(share).toBeGreaterThan(0.5);
  expect(share).toBeLessThan(0.8);
});

test('a race in a workgroup of one subgroup shows where lavapipe reports a larger one', () => {
  const head = { code: edited, outcome: (it) => it.reportedLanes > it.lanes && WRONG };
  const { explanations } = simulateFuzz({ base: {}, head, ops: 'SUM_ROWS', device: LAVAPIPE });
  expect(explanations).toMatchObject([
    { change: 'regressed', cases: ['SUM_ROWS(seed=0,reported_subgroup=64)'] },
  ]);
});

test("a shader that takes lavapipe the whole budget to compile hides no other op's bug", () => {
  const outcome = ({ op, reportedLanes, lanes }) =>
    op === 'SOFT_MAX' ? { ...PASSED, seconds: 12 } : reportedLanes > lanes && WRONG;
  const scene = { base: {}, head: { code: edited, outcome }, ops: 'SUM_ROWS,SOFT_MAX' };
  const job = simulateFuzz({ ...scene, device: LAVAPIPE, settings: { budgetSeconds: 10 } });
  expect(job.changes).toMatchObject([{ name: 'SUM_ROWS(seed=0,reported_subgroup=64)' }]);
  expect(job.ran.filter(({ op }) => op === 'SOFT_MAX')).toHaveLength(1);
});

test('an op that is already blamed takes no more of the budget', () => {
  const head = { code: edited, outcome: ({ op }) => op === 'SQR' && WRONG };
  const { evidence } = simulateFuzz({ base: {}, head, ops: 'SQR,NEG' });
  const [first, ...later] = evidence.filter(({ type }) => type === 'fuzz-round');
  expect(first.ops).toContain('SQR');
  expect(new Set(later.flatMap(({ ops }) => ops))).toEqual(new Set(['NEG']));
});

test('lavapipe starts with the small shaders, which it compiles soonest', () => {
  const head = { code: edited, words: ({ op }) => (op === 'SOFT_MAX' ? 20_000 : 800) };
  const scene = { base: {}, head, ops: 'SOFT_MAX,ARGMAX', settings: { budgetSeconds: 1 } };
  const firstOn = (device) => simulateFuzz({ ...scene, device }).ran[0].op;
  expect(['A GPU', LAVAPIPE].map(firstOn)).toEqual(['SOFT_MAX', 'ARGMAX']);
});

test("a shader that loops more is not blamed for lavapipe's limit on loops", () => {
  const head = { code: edited, outcome: (it) => (2 * it.columns) / it.lanes > 65_535 && WRONG };
  const scene = { base: {}, head, ops: 'SUM', settings: { budgetSeconds: 30 } };
  expect(simulateFuzz({ ...scene, device: LAVAPIPE }).verdict).toBe('pass');
});

test('a change to subgroup operations is not blamed for a size that lavapipe only reports', () => {
  const outcome = ({ mayUseSubgroups, lanes, reportedLanes }) =>
    mayUseSubgroups ? reportedLanes > lanes && WRONG : DECLINED;
  const scene = { base: {}, head: { code: edited, outcome }, ops: 'SUM_ROWS', device: LAVAPIPE };
  expect(simulateFuzz(scene).verdict).toBe('pass');
  const facts = { twin: { ...shippedTwin('mtt-x300'), source: 'mtt-x300' } };
  expect(simulateFuzz({ ...scene, facts }).changes).toEqual([]);
});

test('a trace that differs from itself is no sign of a change, and one that stays different is', () => {
  let leftover = 0;
  const unset = { constants: ({ op }) => (op === 'NEG' ? leftover++ : 0) };
  const head = { constants: (graph) => unset.constants(graph) + 1 };
  const { ran } = simulateFuzz({ base: unset, head, ops: 'NEG,SQR' });
  expect(new Set(ran.map(({ op }) => op))).toEqual(new Set(['SQR']));
});
