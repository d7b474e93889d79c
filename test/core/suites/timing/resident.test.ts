import { describe, expect, test } from 'vitest';
import { judgeEvidence } from '../../../../core/suites/judge.ts';
import { evidenceSchema } from '../../../../core/suites/schemas.ts';
import { WITH_HARNESS } from '../../../support/resident-simulation.ts';
import {
  h200ResidentLog,
  matmuls,
  noisyTimes,
  randomness,
  residentReplay,
  simulateTiming,
} from '../../../support/timing-simulation.ts';

const cases = matmuls(248);
const odd = cases[100];
const seeds = (length) => Array.from({ length }, (_, seed) => seed);
const ALL = { selection: { ops: 'MUL_MAT' }, budgetSeconds: null };
const simulate = (more) => simulateTiming({ ...WITH_HARNESS, cases, timeOf: () => 100, ...more });
const rowOf = ({ timings }, wanted = odd) => timings.find(({ name }) => name === wanted);
const timed = ({ timings }) => timings.map(({ name }) => name);

test('248 unchanged cases are the same after two pairs each, in a few processes', () => {
  const run = simulate({ policy: ALL });
  expect(run.named('same')).toHaveLength(248);
  expect(rowOf(run)).toMatchObject({
    method: 'resident',
    pairs: 2,
    traceChanged: false,
    sensitivity: expect.closeTo(0.03),
    head: { microseconds: 100, work: { amount: 117.44e6, unit: 'flop' } },
  });
  expect(run.seconds).toBeLessThan(90);
});

test("a changed pipeline has its compiler's statistics beside the times, as advice", () => {
  const policy = { ...ALL, selection: { ops: odd } };
  const { result } = simulate({ policy, registers: { base: 64, head: 96 } });
  expect(result).toMatchObject({ verdict: 'pass', timings: [{ name: odd }] });
  expect(result.compilation.statistics).toMatchObject([
    { name: 'matmul', worse: ['registers'], head: { registers: 96 }, cases: { examples: [odd] } },
  ]);
  expect(simulate({ policy }).result.compilation).toBeUndefined();
});

test('a 3% slowdown of one case is confirmed in fresh processes, from evidence that travels', () => {
  const timeOf = noisyTimes(1, { noise: 0.003, ratios: { [odd]: 1.03 } });
  const { evidence, policy, result, named } = simulate({ timeOf, policy: ALL });
  expect(named('slower')).toEqual([odd]);
  expect(rowOf(result).pairs).toBeGreaterThanOrEqual(9);
  const sent = JSON.parse(JSON.stringify(evidence)).map((item) => evidenceSchema.parse(item));
  expect(judgeEvidence(sent, { suite: 'timing', policy }).result).toEqual(result);
});

test.each([
  ['each process has a bias of its own', (seed) => noisyTimes(seed, { noise: 0.03 })],
  [
    'the later process is always 20% slower',
    () => {
      let asked = 0;
      return () => (asked++ % 2 === 0 ? 100 : 120);
    },
  ],
])('quiet turns raise no false alarm where %s', (_, timesFor) => {
  const alarms = seeds(100).filter((seed) => {
    const run = simulate({ seed, cases: matmuls(6), timeOf: timesFor(seed), policy: ALL });
    return run.named('slower').length > 0;
  });
  expect(alarms.length).toBeLessThanOrEqual(1);
});

test('replaying an H200 against itself claims no change', () => {
  const replay = residentReplay([h200ResidentLog()]);
  const runs = seeds(20).map((seed) =>
    simulate({ seed, cases: replay.cases, timeOf: replay.timesFor(seed), policy: ALL }),
  );
  expect(runs.flatMap((run) => [...run.named('slower'), ...run.named('faster')])).toEqual([]);
  expect(Math.min(...runs.map((run) => run.named('same').length))).toBeGreaterThan(40);
});

describe('a 3% slowdown is not lost', () => {
  const one = matmuls(1);
  const slowed = (timeOfHead, policy) =>
    simulate({ cases: one, timeOf: (_, side) => (side === 'head' ? timeOfHead() : 100), policy });

  test.each([600, null])('to a first pair that hides it, with a budget of %s', (budgetSeconds) => {
    const lucky = [100];
    expect(slowed(() => lucky.pop() ?? 103, { budgetSeconds }).named('slower')).toEqual(one);
  });

  test('among processes of a fast and a slow kind', () => {
    const found = seeds(20).filter((seed) => {
      const { uniform } = randomness(seed);
      return slowed(() => (uniform() < 0.5 ? 100.6 : 105.4)).named('slower').length > 0;
    });
    expect(found.length).toBeGreaterThanOrEqual(15);
  });
});

test('with no budget, spare pairs take about as long as the needed ones', () => {
  const secondsWith = (budgetSeconds) =>
    simulate({
      cases: matmuls(10),
      timeOf: noisyTimes(1, { noise: 0.1 }),
      policy: { budgetSeconds },
    }).seconds;
  expect(secondsWith(null)).toBeLessThan(0.75 * secondsWith(600));
});

test('noise does not keep a short budget from the cases that are unseen', () => {
  const timeOf = noisyTimes(1, { noise: 0.007 });
  const run = simulate({ timeOf, policy: { ...ALL, budgetSeconds: 60 } });
  expect(run.timings).toHaveLength(248);
});

test('nor do shifts that are large, and within the noise of their own turns', () => {
  const { normal } = randomness(1);
  const timeOf = () => seeds(12).map(() => 100 * Math.exp(0.2 * normal()));
  expect(
    simulate({ timeOf, policy: { ...ALL, budgetSeconds: 60 } }).timings.length,
  ).toBeGreaterThan(220);
});

test('in each turn one side goes first, and either about as often', () => {
  const { launches } = simulate({ cases: matmuls(40) });
  const [one, other] = launches
    .filter(({ script }) => script?.startsWith('time'))
    .map(({ script }) => [...script.matchAll(/^case \d+ (\d+)$/gm)].map((it) => it[1]).join(''));
  expect([...one].map((first) => 1 - first).join('')).toBe(other);
  expect(one.replaceAll('0', '').length / one.length).toBeCloseTo(0.5, 1);
});

describe('the choice by traces', () => {
  const testCases = [1, 2, 3].flatMap((n) => [`SCALE(n=${n})`, `PAD(n=${n})`, `MUL_MAT(n=${n})`]);
  const changed = [...cases.slice(150), 'SCALE(n=1)', 'SCALE(n=2)', 'SCALE(n=3)', 'MUL_MAT(n=1)'];
  const chosen = (policy) => simulate({ testCases, changed, policy });

  test('has every changed case first, and then a sample of the others', () => {
    const run = chosen({});
    const first = [...cases.slice(150), 'SCALE(n=2)', 'SCALE(n=3)'];
    expect(timed(run).slice(0, 100).sort()).toEqual(first.sort());
    expect(run.timings.map((it) => it.traceChanged).lastIndexOf(true)).toBe(99);
    expect(run.timings.length).toBeGreaterThanOrEqual(148);
    expect(run.leftOut).toEqual([
      { cases: 250 - run.timings.length, reason: expect.stringContaining('did not change') },
    ]);
  });

  test('tells of the changed cases that a budget leaves out, apart from the controls', () => {
    const run = chosen({ budgetSeconds: 15 });
    const unreached = 100 - run.timings.length;
    expect(run.reason).toContain(`The budget ended before ${unreached} changed cases.`);
  });

  test('fills no batch with controls while changed cases of the other list wait', () => {
    const pads = seeds(200).map((n) => `PAD(n=${n})`);
    const policy = { selection: { ops: 'MUL_MAT,PAD' }, budgetSeconds: 30 };
    const run = simulate({ testCases: pads, changed: [cases[0], ...pads], policy });
    expect(timed(run)).toContain(cases[0]);
    expect(run.timings.filter(({ traceChanged }) => !traceChanged)).toEqual([]);
  });

  test('has all perf cases at night, and the largest test cases of the other ops', () => {
    const largest = ['SCALE(n=2)', 'SCALE(n=3)', 'PAD(n=2)', 'PAD(n=3)'];
    expect(timed(chosen({ rotation: 7 })).sort()).toEqual([...cases, ...largest].sort());
  });

  test.each([
    [{ selection: { ops: 'PAD' } }, ['PAD(n=1)', 'PAD(n=2)', 'PAD(n=3)']],
    [{ selection: { ops: 'MUL_MAT(n=2)' } }, ['MUL_MAT(n=2)']],
    [{ selection: { ops: 'MUL_MAT,PAD' }, cases: [odd, 'PAD(n=1)'] }, [odd, 'PAD(n=1)']],
  ])('takes from the test cases what %j lacks', (policy, names) => {
    expect(timed(chosen(policy)).sort()).toEqual(names);
  });
});

test('a build that the harness refuses is timed by processes, and the report says why', () => {
  const run = simulate({ cases: matmuls(2), refusal: 'its ggml has no ggml_free' });
  expect(run.timings).toMatchObject([0, 1].map(() => ({ result: 'same', method: 'process' })));
  expect(run.notes.join()).toContain('the harness could not be used: its ggml has no ggml_free');
});
