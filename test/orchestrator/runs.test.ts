import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GEFORCE, RADEON } from '../support/fleet.ts';
import { eventually, GGML, startLab } from './test-lab.ts';

const CONFIG_ROUTE = '/api/repositories/org%2Fggml/config';
const targetNamed = (name) => `targets:\n  ${name}:\n    device:\n      vendor: nvidia\n`;

test('a head that does not build is judged a regression', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const run = await lab.submit();
  const build = { type: 'build', seconds: 1, cached: false, libraryBytes: 0, untested: [] };
  const failure = { kind: 'build-failure', summary: 'No `;`.', lines: ['error'], advice: [] };
  const lease = await agent.lease();
  await lease.complete([
    { ...build, side: 'base', failure: null },
    { ...build, side: 'head', failure },
  ]);
  expect((await lab.finished(run)).verdict).toBe('regression');
  expect((await lab.call(`GET /api/jobs/${lease.jobId}`)).body).toMatchObject({
    runId: run.id,
    repository: 'org/ggml',
    spec: lease.spec,
    result: { builds: { head: { failure } } },
  });
});

test("the config is base's, else the lab's, else ggml's, and never head's", async () => {
  const lab = await startLab();
  await lab.enrol();
  const head = { 'vklab.yml': targetNamed('from-head') };
  const expectTarget = async (base, target) =>
    lab.runMatching(await lab.submit({ base, head }), { jobs: [{ target }] });

  const refused = await lab.trySubmit({ base: { README: '' }, head });
  expect(refused.status).toBe(400);
  expect(refused.body.message).toMatch(/neither ggml nor llama.cpp/);
  await expectTarget(GGML, 'default');

  const store = (yaml) => lab.call(`PUT ${CONFIG_ROUTE}`, yaml, { type: 'application/yaml' });
  expect((await store(targetNamed('stored'))).status).toBe(204);
  expect((await store('target: {}')).status).toBe(400);
  expect((await lab.call(`GET ${CONFIG_ROUTE}`)).body).toBe(targetNamed('stored'));
  await expectTarget(GGML, 'stored');
  const asSaved = `\uFEFF${targetNamed('from-base').replaceAll('\n', '\r\n')}`;
  await expectTarget({ 'vklab.yml': asSaved }, 'from-base');

  await lab.call(`DELETE ${CONFIG_ROUTE}`);
  expect((await lab.call(`GET ${CONFIG_ROUTE}`)).status).toBe(404);
});

test('each mistake of a submitter gets one clear message', async () => {
  const lab = await startLab();
  const cases = [
    [await lab.trySubmit({ base: { 'vklab.yml': '\ntargts: {}' } }), 400, /2.*targts/],
    [await lab.trySubmit({ options: { targets: ['amd'] } }), 400, /no target "amd".*default/],
    [await lab.trySubmit({ options: { selection: { params: '(' } } }), 400, /selection\.params/],
    [await lab.call('GET /api/repositories/..%2Fx/trees'), 400, /NAME or OWNER\/NAME/],
    [await lab.call('POST /api/runs', '{', { type: 'application/json' }), 400, /JSON/],
    [await lab.call('GET /api/runs/no%00pe'), 404, /no run/],
    [await lab.call('POST /api/runs/nope/cancel'), 404, /no run "nope"/],
    [await lab.call('GET /api/jobs/nope/log'), 404, /no job "nope"/],
    [await lab.call('GET /api/nope'), 404, /no route GET \/api\/nope/],
  ];
  for (const [reply, status, message] of cases) {
    expect([reply.status, reply.body]).toEqual([
      status,
      { message: expect.stringMatching(message) },
    ]);
  }
  expect(await lab.sql('SELECT id FROM "Run"')).toEqual([]);
});

test("a job's policy tells whether traces show all that the change does", async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const shaders = 'src/ggml-vulkan/vulkan-shaders';
  const base = {
    ...GGML,
    [`${shaders}/part.glsl`]: '',
  };
  async function policyFor(path, text = '// changed') {
    const run = await lab.submit({ base, head: { ...base, [path]: text } });
    const { spec } = await agent.lease();
    await lab.call(`POST /api/runs/${run.id}/cancel`);
    return spec.policy;
  }
  expect(await policyFor(`${shaders}/part.glsl`)).toMatchObject({
    wideningReason: null,
    shadersOnly: true,
  });
  const host = 'src/ggml-vulkan/more.cpp';
  expect(await policyFor(host, 'int a;')).toMatchObject({
    wideningReason: null,
    shadersOnly: false,
  });
  expect((await policyFor(host, 'std::mutex a;')).wideningReason).toContain('threading');
  expect(await policyFor('tests/new.cpp', 'double tolerance = 1;')).toMatchObject({
    wideningReason: expect.stringContaining('tolerances'),
    testsOnly: true,
  });
});

test('a run submitted before any agent enrols says so, and then runs on each class', async () => {
  const lab = await startLab();
  const run = await lab.submit();
  const progress = {
    activity: 'waiting: no enrolled device fits this target, which wants any device',
  };
  await lab.runMatching(run, { state: 'queued', jobs: [{ class: null, progress }] });
  const agent = await lab.enrol([GEFORCE, RADEON]);
  await agent.lease();
  await lab.runMatching(run, {
    jobs: [
      { state: 'running', class: expect.stringContaining('GeForce') },
      { state: 'queued', class: expect.stringContaining('Radeon') },
    ],
  });
});

test('a job ends unjudged when no device comes, but not while its device is busy', async () => {
  const lab = await startLab({ env: { VKLAB_DEVICE_WAIT_SECONDS: '0' } });
  const busy = await lab.enrol([GEFORCE]);
  const away = await lab.enrol([RADEON]);
  await lab.sql(`UPDATE "Agent" SET "lastSeenAt" = '2000-01-01' WHERE id = $1`, [away.id]);
  const vendors = ['nvidia', 'amd', 'intel'];
  const yaml = `targets: {${vendors.map((name) => `${name}: {device: {vendor: ${name}}}`)}}`;
  const base = { 'vklab.yml': yaml };
  const leasing = busy.lease();
  await lab.submit({ base, options: { targets: ['nvidia'] } });
  await leasing;

  await lab.runMatching(await lab.submit({ base }), {
    verdict: null,
    jobs: [
      { state: 'queued', progress: { activity: 'waiting for a free device' } },
      { result: { verdict: 'unjudged', reason: expect.stringMatching(/Radeon.*was connected/) } },
      { result: { verdict: 'unjudged', reason: expect.stringMatching(/No enrolled device/) } },
    ],
  });
  const { body } = await lab.call('GET /api/agents');
  expect(body.agents.map(({ connected }) => connected)).toEqual([true, false]);
});

test('a run that cannot be planned ends unjudged', async () => {
  const lab = await startLab();
  await lab.enrol();
  const run = await lab.submit();
  await eventually(async () => expect((await lab.run(run)).jobs).toHaveLength(1));
  await rm(join(lab.options.dataFolder, 'repositories'), { recursive: true });
  await lab.sql('DELETE FROM "Job"');
  expect(await lab.finished(run)).toMatchObject({
    verdict: 'unjudged',
    notes: [expect.stringContaining('could not plan')],
  });
});
