import { expect, test } from 'vitest';
import { GEFORCE, LAVAPIPE, RADEON } from '../../support/fleet.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';
import { signedIn } from '../../support/visitor.ts';
import { configOf, startNightLab } from '../nightly/night-lab.ts';
import { script } from '../scripted-judge.ts';
import { eventually, startLab } from '../test-lab.ts';

const BASE = [...casesOf('ADD', 3), ...casesOf('SCALE', 2, (n) => ({ does: n && 'unsupported' }))];
const HEAD = BASE.map((it, n) => (n === 1 ? { ...it, does: 'fail' } : it));
const FAILING = HEAD[1].name;
const LOG = `building\n  ${FAILING}: OK\n[ADD] ERR = 0.250000000 > 0.000000100   ${FAILING}: FAIL\n`;

const BUILT = {
  type: 'build',
  side: 'head',
  seconds: 1,
  cached: false,
  libraryBytes: 1,
  untested: [],
  failure: null,
};
const ENVIRONMENT = { type: 'environment', side: 'head', environment: { 'gpu.name': 'A GPU' } };

const getter = (lab) => async (path) => (await lab.call(`GET /api/${path}`)).body;

test('a job is followed from the queue to the log line of its failure, on another replica too', async () => {
  const lab = await startLab();
  const replica = await startLab({
    env: {
      DATABASE_URL: lab.options.databaseUrl,
      VKLAB_TOKEN: lab.server.adminToken,
      VKLAB_JOIN_TOKEN: lab.server.joinToken,
    },
    dataFolder: lab.options.dataFolder,
  });
  const stream = await (await signedIn(replica)).listen();
  const hinted = (hint) => eventually(() => expect(stream.hints).toContainEqual(hint));
  const get = getter(lab);

  const agent = await lab.enrol();
  await hinted({ topic: 'fleet' });
  const run = await lab.submit();
  const ofRun = { repository: 'org/ggml', runId: run.id };
  await hinted({ topic: 'run', ...ofRun });
  await eventually(async () => expect(await get('queue')).toMatchObject({ queued: 1, running: 0 }));
  await (await agent.lease()).end('fault', { reason: 'The disk is full.' });

  const lease = await agent.lease();
  const job = `jobs/${lease.jobId}`;
  const { evidence } = simulate({ base: { cases: BASE }, head: { cases: HEAD } });
  const early = evidence.findIndex(({ type }) => type === 'trials') + 1;
  await lease.heartbeat({ activity: 'testing', done: 2, total: 5 });
  await lease.evidence(0, [BUILT, ENVIRONMENT, ...evidence.slice(0, early)]);
  await lease.log(0, LOG);
  await hinted({ topic: 'job', ...ofRun, jobId: lease.jobId });
  expect((await get('queue')).jobs).toMatchObject([{ state: 'running', progress: { done: 2 } }]);
  expect((await get('fleet')).devices).toMatchObject([{ state: 'busy', work: ofRun }]);
  const soFar = await get(`${job}/cases`);
  expect(soFar.names).toEqual(HEAD.map(({ name }) => name));
  expect(soFar.outcomes).toContain('passed');
  expect(await get(`${job}/logs/${lease.id}`)).toMatchObject({ live: true, size: LOG.length });

  await lease.evidence(1, evidence.slice(early));
  await lease.end('completed', { evidenceChunks: 2 });
  await lab.finished(run);
  const summary = await get(`runs/${run.id}/summary`);
  expect(summary).toMatchObject({ verdict: 'regression', actions: ['rerun'] });
  const [{ digest, timeline }] = summary.jobs;
  expect(digest.ops).toEqual([
    { op: 'ADD', outcomes: { passed: 2, failed: 1 }, changes: { regressed: 1 } },
    { op: 'SCALE', outcomes: { passed: 1, unsupported: 1 }, changes: {} },
  ]);
  expect(timeline).toMatchObject([
    { ending: 'fault', queuedAt: run.createdAt, builtAt: null },
    { ending: 'completed', queuedAt: timeline[0].endedAt, builtAt: expect.any(String) },
  ]);
  await lab.sql('DELETE FROM "JobDigest"');
  expect(await get(`runs/${run.id}/summary`)).toEqual(summary);

  expect(await get(`${job}/cases`)).toMatchObject({
    outcomes: ['passed', 'failed', 'passed', 'passed', 'unsupported'],
    changes: [null, 'regressed', null, null, null],
  });
  const { line, ...told } = await get(`${job}/case?name=${encodeURIComponent(FAILING)}`);
  expect(told).toMatchObject({
    change: { change: 'regressed' },
    explanation: { change: 'regressed' },
  });
  const marked = { offset: LOG.indexOf('[ADD]'), kind: 'wrong-result' };
  expect(line).toEqual({ attemptId: lease.id, offset: marked.offset });
  expect(await get(`${job}/logs/${lease.id}/marks`)).toMatchObject({ marks: [marked] });
  expect((await get(`${job}/logs/${lease.id}?around=${line.offset}`)).lines[2]).toMatchObject(
    marked,
  );
  expect((await get('fleet')).devices).toMatchObject([
    {
      health: { attempts: 2, faults: 1, lastFault: { reason: expect.stringContaining('disk') } },
      environment: { jobId: lease.jobId, values: ENVIRONMENT.environment },
    },
  ]);

  const badge = () =>
    get(`repositories/org%2Fggml/targets/${encodeURIComponent(summary.jobs[0].target)}/badge.svg`);
  expect(await badge()).toContain('>no runs<');
  await lab.sql(`UPDATE "Run" SET trigger = 'nightly'`);
  expect(await badge()).toContain('>regression<');
  expect(await get('repositories/org%2Fggml/targets/%3Cscript%3E/badge.svg')).not.toContain(
    '<script',
  );

  await replica.server.close();
  await eventually(() => expect(stream.ended).toBe(true));
});

test('runs are found as people type, a page at a time, and a run is repeated as it was', async () => {
  const lab = await startLab();
  const get = getter(lab);
  const sides = await lab.submit({
    about: { branch: 'Fix_Rope', author: 'Ada', title: '100% <b>' },
  });
  const submit = async (about) => (await lab.call('POST /api/runs', { ...sides, about })).body;
  const second = await submit({
    pull: 123,
    author: 'Adam',
    branch: 'fix-rope',
    commit: 'abc123'.padEnd(40, '0'),
  });
  const third = await submit({
    pull: 4,
    author: 'Lady Ada Byron',
    title: `Revert 123\0${'!'.repeat(300)}`,
  });
  await lab.call(`POST /api/runs/${second.id}/cancel`);

  const found = async (query) =>
    (await get(`runs?${new URLSearchParams(query)}`)).runs.map(({ id }) => id);
  for (const [query, runs] of [
    [{}, [third, second, sides]],
    [{ q: '#123' }, [second]],
    [{ q: '123' }, [third, second]],
    [{ q: ' ABC1 ' }, [second]],
    [{ q: 'fix_' }, [sides]],
    [{ q: '%' }, [sides]],
    [{ q: '\\' }, []],
    [{ q: '99999999999' }, []],
    [{ q: 'ada' }, [third, sides]],
    [{ q: 'Ada #4' }, [third]],
    [{ q: '123 adam' }, [second]],
    [{ q: 'ada #123' }, []],
    [{ q: third.id }, [third]],
    [{ branch: 'fix_rope', author: 'ADA' }, [sides]],
    [{ pull: '4' }, [third]],
    [{ state: 'cancelled' }, [second]],
    [{ verdict: 'pass' }, []],
    [{ repository: 'other' }, []],
    [{ limit: '1', before: (await get('runs?limit=1')).next }, [second]],
  ]) {
    expect(await found(query), JSON.stringify(query)).toEqual(runs.map(({ id }) => id));
  }
  expect((await get('runs?limit=3')).next).toBeNull();
  expect((await get('runs?before=x')).message).toMatch(/before: must be a page's/);

  expect((await lab.call(`POST /api/runs/${third.id}/rerun`)).status).toBe(409);
  const { runId } = (await lab.call(`POST /api/runs/${second.id}/rerun`)).body;
  const { base, head } = second;
  expect(await get(`runs/${runId}/summary`)).toMatchObject({
    parentId: second.id,
    pull: 123,
    base,
    head,
    state: 'queued',
  });
  expect((await get(`runs/${second.id}/summary`)).childIds).toEqual([runId]);
});

test('a drained device finishes its task and gets no other until it is resumed', async () => {
  const lab = await startLab();
  const get = getter(lab);
  const agent = await lab.enrol([{ ...GEFORCE, features: { cooperativeMatrix: true } }]);
  const device = `POST /api/agents/${agent.id}/devices/${encodeURIComponent(GEFORCE.id)}`;
  const first = await lab.submit();
  const lease = await agent.lease();
  expect((await lab.call(`${device}/drain`, { reason: 'A new fan' })).status).toBe(204);
  expect((await lab.call(`${device}x/drain`, {})).status).toBe(404);
  await lease.complete(simulate({ base: { cases: BASE }, head: { cases: BASE } }).evidence);
  await lab.runMatching(first, { verdict: 'pass' });

  const second = await lab.submit();
  const leasing = agent.lease();
  await lab.runMatching(second, {
    jobs: [{ progress: { activity: expect.stringMatching(/drained/) } }],
  });
  await lab.enrol([LAVAPIPE, RADEON], 'other');
  const { devices, uncovered } = await get('fleet');
  expect(devices[0]).toMatchObject({
    state: 'idle',
    drain: { by: 'admin', reason: 'A new fan' },
    load: { queued: 1 },
  });
  expect(uncovered.vendors).toContain('intel');
  expect(uncovered.capabilities).toContain('coopmat2');
  for (const name of ['nvidia', 'amd', 'mesa', 'coopmat']) {
    expect(Object.values(uncovered).flat()).not.toContain(name);
  }

  await lab.call(`${device}/resume`);
  expect((await leasing).runId).toBe(second.id);
});

test('a push that regresses a target keeps it red until another fixes those cases', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.sql(`
    INSERT INTO "Installation" (id) VALUES (1);
    INSERT INTO "GithubRepository" (name, "installationId", "defaultBranch", "polledUntil")
    VALUES ('org/ggml', 1, 'master', now())`);
  const sides = await lab.submit({ about: { branch: 'master' } });
  async function push(run, base, head) {
    const lease = await agent.lease();
    const { policy } = lease.spec;
    await lease.complete(
      simulate({ base: { cases: base }, head: { cases: head }, policy }).evidence,
    );
    const { verdict } = await lab.finished(run);
    await lab.sql(`UPDATE "Run" SET trigger = 'push', branch = 'master'`);
    return [verdict, (await getter(lab)('repositories/org%2Fggml/targets')).targets];
  }
  const next = async () => (await lab.call('POST /api/runs', sides)).body;

  const broken = [{ verdict: 'regression', runId: sides.id }];
  expect(await push(sides, BASE, HEAD)).toMatchObject(['regression', broken]);
  expect(await push(await next(), HEAD, HEAD)).toMatchObject(['pass', broken]);
  expect(await push(await next(), HEAD, BASE)).toMatchObject(['pass', [{ verdict: 'pass' }]]);
});

test('a badge is not green for a night that passes with the failures of the night before', async () => {
  const lab = await startNightLab({ config: configOf({}, { targets: { nv: { device: {} } } }) });
  await lab.serve(GEFORCE, { broken: ['SCALE'] });
  expect(await lab.night()).toMatchObject({ verdict: 'pass' });
  const badge = await getter(lab)('repositories/org%2Fggml/targets/nv/badge.svg');
  expect(badge).toContain('>known failures<');
});

test.each([
  ['a heartbeat', (lease) => lease.heartbeat()],
  ['a piece of its log', (lease) => lease.log(0, LOG)],
])('%s tells open pages to read a job again', async (_, call) => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.submit();
  const lease = await agent.lease();
  const stream = await (await signedIn(lab)).listen();

  await call(lease);

  const hint = { topic: 'job', repository: 'org/ggml', runId: lease.runId, jobId: lease.jobId };
  await eventually(() => expect(stream.hints).toContainEqual(hint));
});

test('a job of any suite that `vklab repro` takes is repeatable, once it has a result', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  agent.profile.suites = ['timing'];
  const run = await lab.submit({ options: { suites: ['timing'] } });
  const lease = await agent.lease();
  const isRepeatable = async () => (await getter(lab)(`jobs/${lease.jobId}/summary`)).isRepeatable;
  expect(await isRepeatable()).toBe(false);
  await lease.complete(script('pass'));
  await lab.finished(run);
  expect(await isRepeatable()).toBe(true);
});

test("the time that a released archive's job spends testing is not shown as building", async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.submit();
  const lease = await agent.lease();
  await lease.evidence(0, [{ ...ENVIRONMENT, environment: { 'build.archive': '/opt/llama' } }]);
  const { timeline } = await getter(lab)(`jobs/${lease.jobId}/summary`);
  expect(timeline).toMatchObject([{ builtAt: expect.any(String) }]);
});
