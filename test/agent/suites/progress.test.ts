import { expect, test } from 'vitest';
import { runSuite } from '../../../agent/suites/run-suite.ts';
import { localTransport } from '../../../agent/transports/local.ts';
import { withAllSlices } from '../../../core/planning/slice-progress.ts';
import { progressSchema } from '../../../core/protocol/job.ts';
import { describeProgress } from '../../../core/reports/progress.ts';
import { opsPolicySchema } from '../../../core/suites/ops/policy.ts';
import { withTimeLeft } from '../../../core/time-left.ts';
import { scriptedProgram } from '../../support/programs.ts';
import { casesOf } from '../../support/script.js';

test('cases are counted once through crashes and reruns, and those that failed are named', async () => {
  const broken = [
    { name: 'ROLL(n=1)', does: 'crash' },
    { name: 'SCALE(n=1)', does: 'fail' },
  ];
  const cases = [...casesOf('ADD', 3), ...broken, ...casesOf('MUL', 3)];
  const told = [];
  await runSuite({
    spec: {
      suite: 'ops',
      policy: opsPolicySchema.parse({ workers: 1, cases: cases.map(({ name }) => name) }),
    },
    programs: { head: { file: await scriptedProgram({ cases }), env: {} } },
    transport: localTransport({ PATH: process.env.PATH }),
    layer: { problem: 'it is not needed' },
    record: async () => {},
    log() {},
    progress: (progress) => told.push(progressSchema.parse(progress)),
    signal: new AbortController().signal,
  });

  const counts = told
    .slice(told.findIndex(({ total }) => total))
    .map(({ done, total }) => `${done}/${total}`);
  expect(counts).toEqual(counts.toSorted());
  expect([counts[0], counts.at(-1)]).toEqual(['0/8', '8/8']);
  expect(describeProgress(told.at(-1))).toMatch(
    /8 of 8; failed on head: (ROLL|SCALE) \(1\) and (ROLL|SCALE) \(1\)$/,
  );
});

test.each([
  [Infinity, 'testing, 100 of 1,000, about 9m left'],
  [100, 'testing, 100 of 1,000, about 40s left'],
])('the time left follows from the pace, within a budget of %s s', (budgetSeconds, text) => {
  let seconds = 0;
  const told = [];
  const report = withTimeLeft((it) => told.push(describeProgress(it)), {
    budgetSeconds,
    now: () => seconds * 1000,
  });
  for (const [time, done] of [
    [0, 0],
    [1, 50],
    [60, 100],
  ]) {
    seconds = time;
    report({ activity: 'testing', done, total: 1000 });
  }
  expect(told).toEqual(['testing, 0 of 1,000', 'testing, 50 of 1,000', text]);
});

test("a job's counts go on from one slice to the next", () => {
  const slice = (done) => ({
    activity: 'testing',
    done,
    total: 50,
    failed: 2,
    failing: [{ op: 'ADD', cases: 2 }],
    secondsLeft: 9,
  });
  const slices = [
    { progress: slice(48), isDone: true },
    { progress: slice(5), isDone: false },
    { progress: null, isDone: false },
  ];
  expect(describeProgress(withAllSlices(slice(5), slices))).toBe(
    'testing, 55 of 100; failed on head: ADD (4)',
  );
});
