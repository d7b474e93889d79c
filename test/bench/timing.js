// Prints how often the timing suite raises a false alarm and finds a real slowdown, beside a fixed
// threshold and Mann-Whitney with Bonferroni. It drives the real plan and judge, with no history.
import Table from 'cli-table3';
import { mean } from 'simple-statistics';
import { h200Replay, matmuls, noisyTimes, simulateTiming } from '../support/timing-simulation.ts';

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

const table = new Table({
  head: ['Scenario', 'Method', 'False alarm', 'Found', 'Samples'],
  colAligns: ['left', 'left', 'right', 'right', 'right'],
  style: { head: [], border: [], compact: true },
});
for (const [title, { cases, timesFor }, slowed] of SCENARIOS) {
  for (const [method, judge] of Object.entries(METHODS)) {
    const runs = Array.from({ length: RUNS }, (_, seed) => judge(cases, timesFor(seed), seed));
    const share = (test) => `${((100 * runs.filter(test).length) / RUNS).toFixed(1)}%`;
    table.push([
      method === 'vklab' ? title : '',
      method,
      share(({ slower }) => slower.some((name) => name !== slowed)),
      slowed ? share(({ slower }) => slower.includes(slowed)) : '',
      Math.round(mean(runs.map(({ samples }) => samples))),
    ]);
  }
}
console.log(`${RUNS} runs each. A sample takes 2 s, so the default budget holds 300.`);
console.log(table.toString());
