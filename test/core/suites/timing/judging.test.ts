import { describe, expect, test } from 'vitest';
import { tolerant } from '../../../../core/planning/job-spec.ts';
import { jobResultSchema } from '../../../../core/protocol/result.ts';
import { judgeEvidence } from '../../../../core/suites/judge.ts';
import { evidenceSchema } from '../../../../core/suites/schemas.ts';
import { matmuls, simulateTiming } from '../../../support/timing-simulation.ts';

const cases = matmuls(3);
const [, odd] = cases;

/** Everything takes 100 µs, but for what head does in one case. */
const withHead = (does, more = {}) =>
  simulateTiming({
    cases,
    timeOf: (name, side) => (name === odd && side === 'head' ? does : 100),
    ...more,
  });
const rowOf = ({ timings }) => timings.find(({ name }) => name === odd);

test.each([
  [null, 'pass'],
  [25, 'pass'],
  [10, 'regression'],
])('a confirmed slowdown by a fifth with a fail-over of %s is a %s', (failOverPercent, verdict) => {
  const run = withHead(120, { policy: { failOverPercent } });
  expect(run.verdict).toBe(verdict);
  expect(run.timings.map(({ result }) => result).sort()).toEqual(['same', 'same', 'slower']);
  const accepted = tolerant({ suite: 'timing', policy: run.policy });
  expect(judgeEvidence(run.evidence, accepted).result.verdict).toBe('pass');
});

test.each([120, { code: null, signal: 'SIGSEGV' }])(
  '%j on a head that is identical to base is no regression',
  (does) => {
    const verdictWith = (identicalSides) =>
      withHead(does, { policy: { failOverPercent: 10, identicalSides } }).verdict;
    expect([verdictWith(false), verdictWith(true)]).toEqual(['regression', 'pass']);
  },
);

test('the verdict follows from the evidence as it travels, and not from a part of it', () => {
  const { evidence, policy, result } = withHead(120);
  const sent = JSON.parse(JSON.stringify(evidence)).map((item) => evidenceSchema.parse(item));
  const judge = (items) => judgeEvidence(items, { suite: 'timing', policy });
  expect(jobResultSchema.parse(judge(sent).result)).toEqual(result);
  expect(judge(sent.slice(0, -1))).toMatchObject({
    labFault: true,
    result: { verdict: 'unjudged' },
  });
  expect(new Set(sent.flatMap(({ first }) => first ?? []))).toEqual(new Set(['base', 'head']));
});

test.each([
  ['OK', 'faster', null],
  ['FAIL', 'inconclusive', 'fails-tests'],
  [null, 'inconclusive', 'untested'],
])('a gain whose tests say %s is %s', (tests, result, doubt) => {
  const run = withHead(50, { tests });
  expect(rowOf(run)).toMatchObject({ result, doubt, ratio: 0.5 });
  const [{ side, args }] = run.launches.filter((launch) => launch.args[0] === 'test');
  const pattern = new RegExp(args[args.indexOf('-p') + 1]);
  expect(side).toBe('head');
  expect('type_a=q4_K,type_b=f32,m=16').toMatch(pattern);
  expect('type_a=q4_0,type_b=f32,m=16').not.toMatch(pattern);
});

test('the reason tells of a gain that fails its tests', () => {
  expect(withHead(50, { tests: 'FAIL' }).reason).toContain('1 gained time with failing tests');
});

describe('what is no time', () => {
  test.each([
    [0, 'invalid-time', 'unjudged'],
    [-3, 'invalid-time', 'unjudged'],
    ['-nan', 'invalid-time', 'unjudged'],
    ['inf', 'invalid-time', 'unjudged'],
    [{ lines: [] }, 'missing-row', 'unjudged'],
    [{ lines: ['failed to allocate tensors'] }, 'out-of-memory', 'pass'],
    [{ lines: [`  ${odd}: not supported`] }, 'unsupported', 'pass'],
    [
      { lines: ['Device description: other', `  ${odd}: 9 runs - 1.00 us/run`] },
      'not-on-gpu',
      'unjudged',
    ],
    [{ code: null, signal: 'SIGSEGV' }, 'crashed', 'regression'],
    [{ code: null, stoppedFor: 'silence' }, 'hung', 'regression'],
  ])('%j is %s, and no ratio', (does, kind, verdict) => {
    const run = withHead(does);
    const problem = { kind, sides: ['head'] };
    expect(rowOf(run)).toMatchObject({ result: 'inconclusive', ratio: null, problem });
    expect(run).toMatchObject({ verdict, timingSummary: { timed: 2, geometricMean: 1 } });
  });

  test('the reason counts a case that head has stopped supporting, but not one that neither does', () => {
    const declined = { lines: [`  ${odd}: not supported`] };
    const neither = simulateTiming({ cases, timeOf: (name) => (name === odd ? declined : 100) });
    expect(withHead(declined).reason).toContain('1 more could not be timed');
    expect(neither.reason).not.toContain('could not be timed');
  });

  test('a crash that does not come again is shown, and not blamed', () => {
    let crashes = 1;
    const timeOf = (name, side) =>
      name === odd && side === 'head' && crashes-- > 0 ? { code: 134 } : 100;
    const run = simulateTiming({ cases, timeOf });
    expect(run.verdict).toBe('pass');
    expect(rowOf(run)).toMatchObject({ ratio: null, problem: { kind: 'crashed' } });
  });

  test('a job in which everything crashes on both sides is unjudged', () => {
    const run = simulateTiming({ cases, timeOf: () => ({ code: 134 }) });
    expect(run).toMatchObject({ verdict: 'unjudged', timingSummary: null });
  });

  test('a case of one side is named, and one that gained a parameter is timed', () => {
    const { timings } = simulateTiming({
      cases: ['ADD(type=f32,n=1,v=0)', 'NEW(n=1)'],
      baseCases: ['ADD(type=f32,n=1)', 'OLD(n=1)'],
      timeOf: () => 100,
    });
    expect(timings).toMatchObject([
      { name: 'ADD(type=f32,n=1,v=0)', result: 'same' },
      { name: 'NEW(n=1)', ratio: null, problem: { kind: 'one-sided', sides: ['head'] } },
      { name: 'OLD(n=1)', ratio: null, problem: { kind: 'one-sided', sides: ['base'] } },
    ]);
  });
});

describe('the device', () => {
  const calm = { clockMhz: 1980, celsius: 50, busyPercent: 0, throttled: false, users: [] };

  test('is left to cool before the first pair', () => {
    const run = withHead(120, { sense: (now) => ({ ...calm, celsius: Math.max(95 - now, 50) }) });
    const first = run.evidence.find(({ type }) => type === 'sensors' || type === 'pair');
    expect(first.waitedSeconds).toBeGreaterThan(10);
    expect(rowOf(run).result).toBe('slower');
    expect(run.notes.join()).toContain('1980 MHz');
  });

  test('makes the timings around another user inconclusive, and teaches nothing of them', () => {
    const busy = { ...calm, busyPercent: 90, users: ['trainer'] };
    const run = withHead(120, { sense: (now) => (now > 20 && now < 45 ? busy : calm) });
    expect(rowOf(run)).toMatchObject({ result: 'inconclusive', doubt: 'disturbed' });
    expect(run).toMatchObject({ verdict: 'unjudged', labFault: true });
    expect(run.learnt.noise).toEqual({});
    expect(run.notes.join()).toContain('90% busy with trainer');
  });

  test('leaves disturbed times out of the geometric mean', () => {
    const [first, ...rest] = matmuls(30);
    const run = simulateTiming({
      cases: [first, ...rest],
      timeOf: (name, side) => (name === first && side === 'head' ? 200 : 100),
      sense: (now) => ({ ...calm, busyPercent: now < 20 ? 90 : 0 }),
    });
    expect(run.timings[0]).toMatchObject({ ratio: 2, doubt: 'disturbed' });
    expect(run.timingSummary.geometricMean).toBe(1);
  });
});

describe('the choice of cases', () => {
  const matmul = (type, n) => `MUL_MAT(type_a=${type},type_b=f32,m=4096,n=${n},k=14336)`;
  const types = ['iq1_s', 'q2_K', 'q5_K', 'q4_K', 'f16'];
  const suite = [
    ...types.flatMap((type) => [...matmuls(40, type), matmul(type, 512)]),
    'ROLL(ne_a=[42,512,1,1])',
    'PAD(type=f32,ne=[1,1,1,1])',
  ];
  const chosen = (policy) =>
    simulateTiming({ cases: suite, timeOf: () => 9, seconds: 0.1, policy });
  const names = (run) => run.timings.map(({ name }) => name);

  test('has the core set first, then each type in decode and prefill', () => {
    const run = chosen({});
    const both = (some) => some.flatMap((type) => [matmul(type, 1), matmul(type, 512)]);
    expect(names(run).slice(0, 4)).toEqual(both(['q4_K', 'f16']));
    expect(names(run).slice(0, 12)).toEqual(expect.arrayContaining(both(types)));
    expect(run.leftOut).toMatchObject([{ cases: suite.length - run.timings.length }]);
  });

  test('is all that -o names, less the skip list', () => {
    const skips = [{ params: 'iq1_s', reason: 'resets the GPU' }];
    const run = chosen({ selection: { ops: 'MUL_MAT' }, skips, budgetSeconds: null });
    expect(run.named('same')).toHaveLength(164);
    expect(run.leftOut).toEqual([
      { cases: 2, reason: 'outside the selection (`-o`, `-p`)' },
      { cases: 41, reason: 'on the skip list: resets the GPU' },
    ]);
  });
});
