import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { planJobs } from '../../../core/planning/jobs.ts';
import { GEFORCE, HOST, TWIN } from '../../support/fleet.ts';

const YAML = 'targets: {plain: {suites: [ops, timing]}, small: {twin: ./twins/small.json}}';
const config = { ...parseConfig(YAML), twins: [{ ...TWIN, source: 'twins/small.json' }] };
const plan = (options = {}) =>
  planJobs(config, { selection: {}, ...options }, [{ device: GEFORCE, host: HOST }]);
const jobsOf = ({ jobs }) => jobs.map((job) => [job.target.name, job.suite, job.twin?.name]);

test("a twin runs on the device's class, and has a lineage of its own", () => {
  const [plain, , small] = plan().jobs;
  expect(small.on.class).toBe(plain.on.class);
  expect(small.on.lineage).toBe(`${plain.on.lineage} as twin small`);
});

test.each([
  [
    { suites: ['ops', 'timing'] },
    [
      ['plain', 'ops', undefined],
      ['plain', 'timing', undefined],
      ['small', 'ops', 'small'],
    ],
  ],
  [
    { twin: { ...TWIN, name: 'other' } },
    [
      ['plain', 'ops', 'other'],
      ['small', 'ops', 'other'],
      ['small', 'fuzz', 'other'],
    ],
  ],
])('no twin is timed, and the run says so: %#', (options, jobs) => {
  expect(jobsOf(plan(options))).toEqual(jobs);
  expect(plan(options).notes).toEqual([expect.stringMatching(/was not timed: it is a twin/)]);
});

test.each([{ targets: ['small'] }, { twin: TWIN }])(
  'only timing a twin is refused: %#',
  (asked) => {
    expect(() => plan({ ...asked, suites: ['timing'] })).toThrow(/never timed/);
  },
);

test.each([
  ['{twin: mtt-x30}', /line 1.*did you mean `mtt-x300`/],
  ['{twin: MTT-X300, suites: [ops, timing]}', /line 1.*never timed/],
])('the target %s is a mistake', (target, message) => {
  expect(() => parseConfig(`targets: {t: ${target}}`)).toThrow(message);
});
