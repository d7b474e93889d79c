import { expect, test } from 'vitest';
import {
  h200Replay,
  matmuls,
  noisyTimes,
  simulateTiming,
} from '../../../support/timing-simulation.ts';

const cases = matmuls(20);
const seeds = (length) => Array.from({ length }, (_, seed) => seed);
const simulate = (seed, settings, more = {}) =>
  simulateTiming({ seed, cases, timeOf: noisyTimes(seed, settings), ...more });

test('replaying an H200 against itself claims no change, and ends early', () => {
  const replay = h200Replay('test/fixtures/recorded/h200-timing-pairs.tsv');
  const runs = seeds(200).map((seed) =>
    simulateTiming({ seed, cases: replay.cases, timeOf: replay.timesFor(seed) }),
  );
  expect(runs.flatMap((run) => [...run.named('slower'), ...run.named('faster')])).toEqual([]);
  expect(Math.min(...runs.map((run) => run.named('same').length))).toBeGreaterThanOrEqual(6);
  expect(Math.max(...runs.map((run) => run.seconds))).toBeLessThan(400);
});

test('drift and outliers raise no false alarm', () => {
  const runs = seeds(100).map((seed) => simulate(seed, { drift: 0.01, outliers: 0.1 }));
  expect(runs.filter((run) => run.named('slower').length > 0)).toEqual([]);
});

test('a second process that is always 20% slower is not taken for a slower head', () => {
  const alarms = seeds(300).filter((seed) => {
    let samples = 0;
    const timeOf = () => (samples++ % 2 === 0 ? 100 : 120);
    const policy = { budgetSeconds: 240 };
    return simulateTiming({ seed, cases: matmuls(2), timeOf, policy }).named('slower').length > 0;
  });
  expect(alarms.length).toBeLessThanOrEqual(3);
});

test('a 5% slowdown among 20 cases is confirmed within the budget, inside its interval', () => {
  const ratios = { [cases[17]]: 1.05 };
  const runs = seeds(100).map((seed) => simulate(seed, { ratios }));
  const found = runs.filter((run) => run.named('slower').join() === cases[17]);
  const covered = found.filter(({ timings }) => {
    const { low, high, exact } = timings.find(({ result }) => result === 'slower').interval;
    return exact && low <= 1.05 && 1.05 <= high && high - low < 0.1;
  });
  expect(found.length).toBeGreaterThanOrEqual(95);
  expect(covered.length).toBeGreaterThanOrEqual(90);
  expect(Math.max(...runs.map((run) => run.seconds))).toBeLessThanOrEqual(601);
});

test('a doubled time of the only case is confirmed in a dozen pairs, with no history', () => {
  const [name] = cases;
  const { timings } = simulate(1, { ratios: { [name]: 2 } }, { cases: [name] });
  expect(timings).toMatchObject([{ result: 'slower', ratio: expect.closeTo(2, 1) }]);
  expect(timings[0].pairs).toBeLessThanOrEqual(12);
});

test('a smaller share of the error takes more pairs', () => {
  const pairsAt = (alpha) =>
    simulate(1, { ratios: { [cases[0]]: 2 } }, { policy: { alpha } }).timings[0].pairs;
  expect(pairsAt(0.001)).toBeGreaterThan(pairsAt(0.01));
});

test('what is learnt of the noise lets a later job clear a quiet case with one pair', () => {
  let run = simulate(0, { noise: 0.001 });
  expect(run).toMatchObject({ samples: 80, verdict: 'pass' });
  for (const seed of [1, 2, 3, 4]) {
    const noise = { ...run.policy.noise, ...run.learnt.noise };
    run = simulate(seed, { noise: 0.001 }, { policy: { noise } });
  }
  expect(run.samples).toBe(40);
  expect(run.named('same')).toEqual(cases);
});

test('a very noisy case is too noisy to tell, and says what it could have shown', () => {
  const { timings, timingSummary } = simulate(3, { noise: 0.3 }, { cases: matmuls(3) });
  expect(timings.map(({ doubt }) => doubt)).toEqual(['noisy', 'noisy', 'noisy']);
  expect(timingSummary.sensitivity.typical).toBeGreaterThan(0.2);
});

test('a short budget goes to the largest change, and what it cut is counted', () => {
  const many = matmuls(200);
  const ratios = Object.fromEntries(many.map((name) => [name, name === many[0] ? 1.5 : 1.06]));
  const policy = { selection: { ops: `${many[0]},MUL_MAT` }, budgetSeconds: 300 };
  const run = simulate(0, { noise: 0.002, ratios }, { cases: many, policy });
  expect(run.named('slower')).toContain(many[0]);
  expect(run.timings.filter(({ doubt }) => doubt === 'unconfirmed')).not.toEqual([]);
  expect(run.leftOut).toEqual([{ cases: 200 - run.timings.length, reason: 'beyond the budget' }]);
  expect(run.seconds).toBeLessThanOrEqual(300.001);
});

test('no case is the same while its interval allows a change of more than 10%', () => {
  const timings = seeds(30).flatMap((seed) => simulate(seed, { outliers: 0.15 }).timings);
  const same = timings.filter(({ result }) => result === 'same');
  expect(same.filter(({ interval }) => interval.low < 0.9 || interval.high > 1.1)).toEqual([]);
  expect(same.length).toBeGreaterThan(timings.length / 2);
});

test('what is left of a budget settles a noisy case', () => {
  const runs = seeds(10).map((seed) => simulate(seed, { noise: 0.1 }, { cases: matmuls(1) }));
  expect(runs.flatMap((run) => run.named('same'))).toHaveLength(10);
  expect(runs.filter(({ timings }) => timings[0].pairs > 10).length).toBeGreaterThan(5);
});

test('a slow case gets a part of the budget and a row, and the others the rest', () => {
  const timeOf = (name) => (name === cases[0] ? { seconds: 500 } : 100);
  const run = simulateTiming({ cases: cases.slice(0, 2), timeOf, policy: { budgetSeconds: 100 } });
  expect(run.timings).toMatchObject([{ problem: { kind: 'too-slow' } }, { result: 'same' }]);
});

test("a row's two times give its ratio, however the device's speed drifts", () => {
  const [row] = simulate(
    2,
    { drift: 0.1, ratios: { [cases[0]]: 0.6 } },
    { cases: [cases[0]] },
  ).timings;
  expect(row.head.microseconds / row.base.microseconds).toBeCloseTo(row.ratio, 6);
});
