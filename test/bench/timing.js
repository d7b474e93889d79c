// Prints how often the timing suite raises a false alarm and finds a real slowdown, beside a fixed
// threshold and Mann-Whitney with Bonferroni. It drives the real plan and judge, with no history.
// Its arguments are the `--log` files of unchanged jobs, whose resident pairs it then replays.
import { readFileSync } from 'node:fs';
import Table from 'cli-table3';
import { mean, median } from 'simple-statistics';
import { WITH_HARNESS } from '../support/resident-simulation.ts';
import {
  h200Replay,
  h200ResidentLog,
  matmuls,
  noisyTimes,
  residentReplay,
  simulateTiming,
} from '../support/timing-simulation.ts';

const RUNS = 1000;
const RUNS_A_SIDE = 10;
const ALPHA = 0.01;

/** In how many of the orders of `m` and `n` values the statistic U is at most `u`. */
const orders = new Map();
function countOrders(m, n, u) {
  if (u < 0) return 0;
  if (m === 0 || n === 0) return 1;
  const key = `${m} ${n} ${u}`;
  if (!orders.has(key)) orders.set(key, countOrders(m - 1, n, u - n) + countOrders(m, n - 1, u));
  return orders.get(key);
}

/** The exact one-sided p-value that head is slower. */
function mannWhitney(base, head) {
  const u = base.flatMap((before) => head.filter((after) => after <= before)).length;
  const [m, n] = [base.length, head.length];
  return countOrders(m, n, u) / countOrders(m, n, m * n);
}

const pairOf = (timeOf, name) => [timeOf(name, 'base'), timeOf(name, 'head')];

const METHODS = {
  vklab(cases, timeOf, seed) {
    const run = simulateTiming({ seed, cases, timeOf });
    return { slower: run.named('slower'), samples: run.samples };
  },
  'One run each, 5% threshold'(cases, timeOf) {
    const slower = cases.filter((name) => {
      const [base, head] = pairOf(timeOf, name);
      return head > 1.05 * base;
    });
    return { slower, samples: 2 * cases.length };
  },
  'Mann-Whitney, Bonferroni'(cases, timeOf) {
    const slower = cases.filter((name) => {
      const pairs = Array.from({ length: RUNS_A_SIDE }, () => pairOf(timeOf, name));
      const [base, head] = [0, 1].map((side) => pairs.map((pair) => pair[side]));
      return mannWhitney(base, head) <= ALPHA / cases.length;
    });
    return { slower, samples: 2 * RUNS_A_SIDE * cases.length };
  },
};

const twenty = matmuls(20);
const planted = twenty[13];
const ratios = { [planted]: 1.05 };
const rough = { drift: 0.003, outliers: 0.03 };
const simulated = (settings) => ({ cases: twenty, timesFor: (seed) => noisyTimes(seed, settings) });

const SCENARIOS = [
  ['H200 replay, unchanged', h200Replay('test/fixtures/recorded/h200-timing-pairs.tsv')],
  ['1% noise, unchanged', simulated({})],
  ['With drift and outliers, unchanged', simulated(rough)],
  ['1% noise, one case 5% slower', simulated({ ratios }), planted],
  ['With drift and outliers, one 5% slower', simulated({ ...rough, ratios }), planted],
];

const newTable = (head) => new Table({ head, style: { head: [], border: [], compact: true } });
const shareOf = (runs, test) => `${((100 * runs.filter(test).length) / runs.length).toFixed(1)}%`;

const RESIDENT_RUNS = 200;
const logs = process.argv.slice(2).map((file) => readFileSync(file, 'utf8'));
const many = matmuls(248);
const biased = (noise) => (ratios) => ({
  cases: many,
  timesFor: (seed) => noisyTimes(seed, { noise, ratios }),
});
const SOURCES =
  logs.length > 0
    ? { Replay: (ratios) => residentReplay(logs, ratios) }
    : {
        'H200 replay': (ratios) => residentReplay([h200ResidentLog()], ratios),
        'H200 replay, as 248 cases': (ratios) => residentReplay([h200ResidentLog()], ratios, many),
        '0.3% of bias a process': biased(0.003),
        '1% of bias a process': biased(0.01),
      };

// Each run has one case that is 3% slower, and all others can raise a false alarm.
const resident = newTable(['Times', 'Method', 'False alarm', 'Found', 'Cases timed', 'Seconds']);
for (const [title, source] of Object.entries(SOURCES)) {
  const ratios = {};
  const { cases, timesFor } = source(ratios);
  for (const [method, host] of Object.entries({ resident: WITH_HARNESS, process: {} })) {
    const runs = Array.from({ length: RESIDENT_RUNS }, (_, seed) => {
      const slowed = cases[(seed * 101) % cases.length];
      ratios[slowed] = 1.03;
      const turnsOf = timesFor(seed);
      const timeOf = (name, side, how) =>
        how ? turnsOf(name, side) : median([turnsOf(name, side)].flat());
      const policy = { selection: { ops: '.*' } };
      const { named, timings, seconds } = simulateTiming({ ...host, seed, cases, timeOf, policy });
      delete ratios[slowed];
      return { slowed, slower: named('slower'), timed: timings.length, seconds };
    });
    resident.push([
      title,
      method,
      shareOf(runs, ({ slower, slowed }) => slower.some((name) => name !== slowed)),
      shareOf(runs, ({ slower, slowed }) => slower.includes(slowed)),
      Math.round(mean(runs.map(({ timed }) => timed))),
      Math.round(mean(runs.map(({ seconds }) => seconds))),
    ]);
  }
}
console.log(`${RESIDENT_RUNS} runs each, with one case 3% slower, in the default budget.`);
console.log(resident.toString());
if (logs.length > 0) process.exit();

const table = newTable(['Scenario', 'Method', 'False alarm', 'Found', 'Samples']);
for (const [title, { cases, timesFor }, slowed] of SCENARIOS) {
  for (const [method, judge] of Object.entries(METHODS)) {
    const runs = Array.from({ length: RUNS }, (_, seed) => judge(cases, timesFor(seed), seed));
    const share = (test) => shareOf(runs, test);
    table.push([
      method === 'vklab' ? title : '',
      method,
      share(({ slower }) => slower.some((name) => name !== slowed)),
      slowed ? share(({ slower }) => slower.includes(slowed)) : '',
      Math.round(mean(runs.map(({ samples }) => samples))),
    ]);
  }
}
console.log(
  `${RUNS} runs each, a process for each sample. A sample takes 2 s, so the default budget holds 300.`,
);
console.log(table.toString());
