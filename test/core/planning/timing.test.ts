import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { classOf } from '../../../core/devices/classes.ts';
import { assign } from '../../../core/planning/assign-tasks.ts';
import { specOf } from '../../../core/planning/job-spec.ts';
import { alphaOf, planJobs } from '../../../core/planning/jobs.ts';
import { timingSuite } from '../../../core/suites/timing/suite.ts';
import { GEFORCE, HOST, RADEON } from '../../support/fleet.ts';

const task = (id, suite) => {
  const place = { class: classOf(GEFORCE, HOST), selector: {}, trees: [], failedOn: [] };
  return {
    id,
    suite,
    repository: 'ggml',
    fairShareGroup: id,
    inLineSince: 0,
    priority: 0,
    trust: 'trusted',
    ...place,
  };
};

/** Agents whose names begin with the same letter share a host. */
const agent = (agentId, suite = null) => ({
  agentId,
  device: GEFORCE,
  host: { ...HOST, id: agentId[0] },
  suites: ['ops', 'timing'],
  warmTrees: [],
  waiting: suite === null,
  repositories: [],
  fairShareGroup: suite && 'earlier',
  suite,
});

test.each([
  ['takes a whole host', ['timing', 'ops'], [agent('a1'), agent('a2')], ['0 a1']],
  ['keeps others off it', ['ops'], [agent('a1', 'timing'), agent('a2')], []],
  ['does not start beside an older task', ['ops', 'timing'], [agent('a1'), agent('a2')], ['0 a1']],
  ['prefers an idle host', ['timing'], [agent('a1', 'ops'), agent('a2'), agent('b1')], ['0 b1']],
  [
    'drains one host, and no other',
    ['timing', 'ops', 'ops'],
    [agent('a1', 'ops'), agent('a2'), agent('b1', 'ops'), agent('b2')],
    ['1 b2'],
  ],
])('a timing task %s', (_, suites, agents, expected) => {
  const tasks = suites.map((suite, id) => task(String(id), suite));
  const made = assign(tasks, agents).map((it) => `${it.task.id} ${it.device.agentId}`);
  expect(made).toEqual(expected);
});

const config = parseConfig(`
timing:
  budget: 300
  models: /models/small.gguf
  matrix: { depth: [0, 4096], flash-attention: [0, 1] }
targets:
  any:
    suites: [ops, timing]
  nvidia:
    device: { vendor: nvidia }
    suites: Timing
    timing: { fail-over: 5%, matrix: { depth: 512 } }
`);
const fleet = [GEFORCE, RADEON].map((device) => ({ device, host: HOST }));

function specsOf(options) {
  const plan = planJobs(config, options, fleet);
  const run = { config, options, base: { env: {} }, head: { env: {} } };
  const learnt = { recheckOnBase: [], workers: null };
  return plan.jobs
    .map((job) => specOf(job, run, {}, learnt, { seed: 1, alpha: alphaOf(job, plan) }))
    .filter(({ suite }) => suite === 'timing');
}

test("the timing jobs of a run share its error, and a target's settings win", () => {
  const specs = specsOf({ selection: {} });
  expect(specs.map(({ policy }) => policy.alpha)).toEqual([0.0025, 0.0025, 0.005]);
  expect(specs[2]).toMatchObject({
    build: { modelBench: 'llama-bench' },
    policy: {
      ops: true,
      budgetSeconds: 300,
      failOverPercent: 5,
      matrix: { depth: [512], flashAttention: [false, true], prompt: [512] },
    },
  });
});

test('-o lifts only the default budget, and --model alone times no op', () => {
  const asked = { selection: { ops: 'ADD' } };
  expect(specsOf(asked)[0].policy.budgetSeconds).toBe(300);
  expect(timingSuite.policyOf(asked, { seed: 1 }, asked).budgetSeconds).toBeNull();
  const models = [{ source: '/other.gguf' }];
  expect(specsOf({ selection: {}, models })[0].policy).toMatchObject({ ops: false, models });
});

test.each([
  ['models: https://example.invalid/m.gguf', 'needs a SHA-256'],
  ['fail-over: much', 'must be a number of percent'],
  ['matrix: { batch: 0 }', 'must be above 0'],
])('`%s` is a mistake on its line', (line, message) => {
  expect(() => parseConfig(`timing:\n  ${line}`)).toThrow(new RegExp(`line 2: .*${message}`));
});
