import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { applyNight } from '../../../core/history/case-transitions.ts';
import { toolsAmong } from '../../../core/planning/build-recipe.ts';
import { policyOf, specOf } from '../../../core/planning/job-spec.ts';
import { planJobs } from '../../../core/planning/jobs.ts';
import { planNight } from '../../../core/planning/nightly-jobs.ts';
import { GEFORCE, HOST } from '../../support/fleet.ts';

const ENROLLED = [{ device: GEFORCE, host: HOST }];

const config = parseConfig(`
timing: { models: [/models/timed.gguf] }
model: { matrix: { fa: [ON, off], ngl: 20 }, tolerance: 2e-2 }
nightly: { variants: [] }
targets:
  plain:
  models: { suites: [model], model: { matrix: { ngl: [All, 8] }, requests: 30 } }
`);

test('a run wins over its target, and that over the config', () => {
  const options = { selection: {}, targets: ['models'], model: { matrix: { kv: ['q4_0'] } } };
  const [job] = planJobs(config, options, ENROLLED).jobs;
  const run = { config, options, base: { env: {} }, head: { env: {} } };
  expect(specOf(job, run, { tools: ['llama-server'] }, { recheckOnBase: [] }, {})).toMatchObject({
    build: { tools: ['llama-server'] },
    policy: {
      models: [{ source: '/models/timed.gguf' }],
      matrix: { fa: ['1', '0'], ngl: ['all', '8'], kv: ['q4_0'] },
      tolerance: 0.02,
      requests: 30,
    },
  });
});

test.each([
  ['matrix: { ngl: 0 }', /model\.matrix\.ngl.*above 0/],
  ['matrix: { ctx: 16 }', /at least 64/],
  ['matrix: { ubach: 16 }', /did you mean `ubatch`/],
  ['archive: https://example.org/llama.zip', /needs a SHA-256/],
  ['control: { env: { A: 1 } }', /needs an `archive` or a `device`/],
  ['requests: 3', /at least 12/],
])('model: { %s } is refused', (keys, message) => {
  expect(() => parseConfig(`model: { ${keys} }`)).toThrow(message);
});

test('a night checks models only on the targets that ask for it', () => {
  const { jobs } = planNight(config, { selection: {} }, ENROLLED);
  const checked = jobs.filter(({ suite }) => suite === 'model');
  expect(checked.map(({ target }) => target.name)).toEqual(['models']);
});

test.each([
  [{}, ['ops', 'model']],
  [{ ops: 'MUL_MAT,ADD.*' }, ['ops']],
  [{ params: 'type_a=f16' }, ['ops']],
  [{ params: 'q4_K' }, ['ops', 'model']],
  [{ ops: 'smoke,OUTPUT' }, ['model']],
  [{ ops: '.*' }, ['ops', 'model']],
])('a target of both suites answers %o with %o', (selection, suites) => {
  const both = parseConfig('targets: { arc: { suites: [ops, model] } }');
  const { jobs, notes } = planJobs(both, { selection }, ENROLLED);
  expect(jobs.map(({ suite }) => suite)).toEqual(suites);
  expect(notes).toHaveLength(2 - suites.length);
});

test('a selection that no suite has still gets a job, which says so', () => {
  const options = { selection: { ops: 'SMOEK' }, targets: ['models'] };
  expect(planJobs(config, options, ENROLLED).jobs).toHaveLength(1);
});

test('a target that times no model is checked on the tiny ones', () => {
  const untimed = parseConfig(`
timing: { models: [/models/timed.gguf] }
targets:
  small: { suites: [model], timing: { models: [] } }
`);
  const run = { config: untimed, options: { selection: {} } };
  const [job] = planJobs(untimed, run.options, ENROLLED).jobs;
  expect(policyOf(job, run, { seed: 1 }).models).toHaveLength(4);
});

test('a night of models alone has jobs, though no target lists the suite', () => {
  const { jobs } = planNight(
    parseConfig('nightly: { suites: model }'),
    { selection: {} },
    ENROLLED,
  );
  expect(jobs).toMatchObject([{ suite: 'model' }]);
});

test('only the tools that both sides have are built', () => {
  const older = ['tools/main/CMakeLists.txt', 'tools/server/CMakeLists.txt'];
  expect(toolsAmong([older, [...older, 'tools/completion/CMakeLists.txt']])).toEqual([
    'llama-server',
  ]);
});

test("one suite's night leaves what a track knows of the other's cases", () => {
  const night = (known, name, state) =>
    applyNight(known, { states: new Map([[name, state]]), complete: true });
  const ops = night({ names: [], states: new Uint8Array() }, 'ADD(n=1)', 'failed');
  const models = night(ops, 'SMOKE(model=a)', 'crashed');
  expect(models.transitions).toMatchObject([{ caseNumber: 1, before: 'not-run', now: 'crashed' }]);
  expect(night(models, 'ADD(n=1)', 'failed')).toMatchObject({
    states: models.states,
    transitions: [],
  });
});

test("a tool that head's source lacks is no loss where both sides run an archive", () => {
  const removedTools = ['llama-server'];
  const removedUnder = (section) => {
    const config = parseConfig(`targets: { a: { suites: model, model: ${section} } }`);
    const run = { config, options: { selection: {} } };
    const [job] = planJobs(config, run.options, ENROLLED).jobs;
    return policyOf(job, run, { seed: 1, removedTools }).removedTools;
  };
  expect([removedUnder('{}'), removedUnder('{ archive: /llama.zip }')]).toEqual([removedTools, []]);
});
