import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { startOrchestrator } from '../../orchestrator/orchestrator.ts';
import { GEFORCE, RADEON } from '../support/fleet.ts';
import { QUEUE_BACKENDS, startRedis } from '../support/services.ts';
import { script } from './scripted-judge.ts';
import { eventually, startLab } from './test-lab.ts';

async function leasedTask(options = {}) {
  const lab = await startLab(options);
  const agent = await lab.enrol();
  const run = await lab.submit();
  return { lab, agent, run, lease: await agent.lease() };
}

const waitingAgents = (lab, count) =>
  eventually(async () => {
    const rows = await lab.sql('SELECT id FROM "Agent" WHERE "waitingUntil" IS NOT NULL');
    expect(rows).toHaveLength(count);
  });

describe.each(QUEUE_BACKENDS)('with queues on %s', (backend) => {
  test('two agents share a run, which ends in the gravest verdict', async () => {
    const lab = await startLab({ backend });
    const agents = [await lab.enrol([GEFORCE]), await lab.enrol([RADEON])];
    const leasing = Promise.all(agents.map((agent) => agent.lease()));
    const run = await lab.submit();
    const [first, second] = await leasing;
    expect([first.deviceId, second.deviceId]).toEqual([GEFORCE.id, RADEON.id]);

    const progress = { activity: 'building base', done: 1, total: 9 };
    await first.heartbeat(progress);
    await second.complete(script('regression'));
    await lab.runMatching(run, {
      state: 'running',
      verdict: null,
      jobs: [
        { state: 'running', progress, result: null },
        { state: 'done', progress: null, attempts: 1, result: { verdict: 'regression' } },
      ],
    });
    await first.complete(script('pass'));
    expect(await lab.finished(run)).toMatchObject({ verdict: 'regression' });
    expect(lab.logLines.filter((line) => JSON.parse(line).level >= 40)).toEqual([]);
  });

  test("a silent agent's task moves on, and its late word changes nothing", async () => {
    const { lab, run, lease } = await leasedTask({ backend, env: { VKLAB_LEASE_SECONDS: '600' } });
    await lease.evidence(0, script('regression'));
    const other = await lab.enrol();
    await lab.sql('UPDATE "Attempt" SET "expiresAt" = now()');
    const retry = await other.lease();
    expect(retry).toMatchObject({ jobId: lease.jobId, fence: lease.fence + 1 });

    for (const late of [
      await lease.heartbeat(),
      await lease.source(),
      await lease.log(0, 'late'),
      await lease.evidence(1, []),
      await lease.end('completed', { evidenceChunks: 1 }),
    ]) {
      expect(late).toMatchObject({
        status: 409,
        body: { message: expect.stringMatching(/went silent/) },
      });
    }
    await retry.complete(script('pass'));
    expect(await lab.finished(run)).toMatchObject({ verdict: 'pass', jobs: [{ attempts: 2 }] });
  });

  test('a judge that keeps throwing ends the job unjudged', async () => {
    const { lab, run, lease } = await leasedTask({ backend });
    await lease.complete(script('pass', { throws: 'bad \0 luck' }));
    const { verdict, jobs } = await lab.finished(run);
    expect(verdict).toBe('unjudged');
    expect(jobs[0].result.reason).toBe('The lab could not judge the evidence: bad \uFFFD luck');
  });

  test('a lease outlives an outage that is longer than itself', async () => {
    const { lab, run, lease } = await leasedTask({ backend });
    await lab.server.close();
    await lab.sql(`UPDATE "Attempt" SET "expiresAt" = now() - interval '1 hour'`);
    await lab.restart();
    expect(await lab.sql('SELECT id FROM "Attempt" WHERE "expiresAt" > now()')).toHaveLength(1);
    await lease.complete(script('pass'));
    expect(await lab.finished(run)).toMatchObject({ verdict: 'pass', jobs: [{ attempts: 1 }] });
  });

  test('work goes on after every database connection is cut', async () => {
    const { lab, agent, run, lease } = await leasedTask({ backend });
    await lease.end('handed-back');
    await lab.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
      WHERE datname = current_database() AND pid <> pg_backend_pid()`);
    const retry = await eventually(() => agent.lease());
    await retry.complete(script('pass'));
    expect((await lab.finished(run)).verdict).toBe('pass');
  });
});

test('the reconciler refills a Redis that lost its messages', async () => {
  const redis = await startRedis();
  const { lab, run, lease } = await leasedTask({ env: { REDIS_URL: redis.url } });
  await redis.stop();
  await eventually(async () => expect((await lab.call('GET /readyz')).status).toBe(503));
  await lease.complete(script('pass'));
  await startRedis(redis.port);
  expect((await lab.finished(run)).verdict).toBe('pass');
  expect((await lab.call('GET /readyz')).status).toBe(200);
});

test('a heartbeat renews the lease', async () => {
  const { lab, lease } = await leasedTask({ env: { VKLAB_LEASE_SECONDS: '3600' } });
  expect(lease.seconds).toBe(3600);
  await lab.sql(`UPDATE "Attempt" SET "expiresAt" = now() + interval '5 minutes'`);
  await lease.heartbeat();
  const renewed = `SELECT id FROM "Attempt" WHERE "expiresAt" > now() + interval '50 minutes'`;
  expect(await lab.sql(renewed)).toHaveLength(1);
});

test('three failures end a job, and handing back is none', async () => {
  const { lab, agent, run, lease } = await leasedTask();
  await lease.end('handed-back');
  // The reply to this poll is lost on the way.
  await agent.lease();
  await (await agent.lease()).end('fault', { reason: 'The disk is full.' });
  // This agent is restarted in mid-task.
  await (await agent.lease()).heartbeat();
  await (await agent.lease()).end('completed', { evidenceChunks: 2 });

  const { verdict, jobs } = await lab.finished(run);
  expect({ verdict, attempts: jobs[0].attempts }).toEqual({ verdict: 'unjudged', attempts: 3 });
  expect(jobs[0].result.reason).toMatch(/3 times.*evidence never arrived/);
  const { body: log } = await lab.call(`GET /api/jobs/${lease.jobId}/log`);
  expect(log).toMatch(/disk is full.*\n.*came back without its task.*\n.*never arrived/);
});

test('a fault that the judge finds is retried elsewhere, and the last one is shown', async () => {
  const { lab, agent, run, lease } = await leasedTask();
  const fault = (reason) => script('unjudged', { labFault: true, reason });
  const other = await lab.enrol();
  const [again, elsewhere] = [agent, other].map((each) => () => each.lease());
  const moved = elsewhere();
  await waitingAgents(lab, 1);
  await lease.complete(fault('first'));
  const back = again();
  await (await moved).complete(fault('second'));
  await (await back).complete(fault('No GPU.'));
  expect(await lab.finished(run)).toMatchObject({
    verdict: 'unjudged',
    jobs: [{ attempts: 3, result: { reason: 'No GPU.' } }],
  });
});

test('one task goes to one of many waiting agents, and none to one that hung up', async () => {
  const lab = await startLab();
  const gone = await lab.enrol();
  const hangUp = new AbortController();
  const abandoned = gone.poll(60, hangUp.signal).catch(() => {});
  await waitingAgents(lab, 1);
  hangUp.abort();
  await abandoned;
  await waitingAgents(lab, 0);

  // More than the pool has connections.
  const agents = await Promise.all(Array.from({ length: 15 }, () => lab.enrol()));
  const polls = agents.map((agent) => agent.poll());
  await waitingAgents(lab, 15);
  await lab.submit();
  await Promise.race(polls);
  await lab.server.close();
  expect((await Promise.all(polls)).filter(({ body }) => body.lease)).toHaveLength(1);
  expect(await lab.sql('SELECT "agentId" FROM "Attempt"')).not.toContainEqual({ agentId: gone.id });
});

test('a poll is woken by a second orchestrator on the same database', async () => {
  const lab = await startLab();
  const twin = await startLab({
    dataFolder: lab.options.dataFolder,
    env: { DATABASE_URL: lab.options.databaseUrl },
  });
  const leasing = (await lab.enrol()).lease();
  await waitingAgents(lab, 1);
  const run = await twin.submit();
  await (await leasing).complete(script('pass'));
  expect(await twin.finished(run)).toMatchObject({ verdict: 'pass', jobs: [{ attempts: 1 }] });
});

test('cancelling ends the lease and gives no verdict', async () => {
  const { lab, run, lease } = await leasedTask();
  const { body } = await lab.call(`POST /api/runs/${run.id}/cancel`);
  expect(body).toMatchObject({ state: 'cancelled', verdict: null, jobs: [{ state: 'cancelled' }] });
  expect(await lease.heartbeat()).toMatchObject({
    status: 409,
    body: { message: expect.stringMatching(/cancelled/) },
  });
  expect((await lease.end('completed', { evidenceChunks: 0 })).status).toBe(409);
  expect((await lab.call(`POST /api/runs/${run.id}/cancel`)).body).toEqual(body);
});

test('a finished run stays as it is', async () => {
  const { lab, run, lease } = await leasedTask();
  await lease.complete(script('pass'));
  const finished = await lab.finished(run);
  expect((await lease.end('completed', { evidenceChunks: 1 })).status).toBe(204);
  await lease.end('fault', { reason: 'On second thoughts' });
  expect((await lease.evidence(1, script('regression'))).status).toBe(409);
  expect((await lab.call(`POST /api/runs/${run.id}/cancel`)).body).toEqual(finished);
});

test("a lease serves only its agent and fence, and ends with the agent's token", async () => {
  const { lab, agent, run, lease } = await leasedTask();
  const other = await lab.enrol();
  expect((await other.holding(lease).source()).status).toBe(403);
  expect((await other.holding(lease).end('handed-back')).status).toBe(403);
  expect((await agent.holding({ ...lease, fence: 7 }).heartbeat()).status).toBe(409);

  expect((await lab.call(`DELETE /api/agents/${agent.id}`)).status).toBe(204);
  expect((await lease.heartbeat()).status).toBe(401);
  expect((await lab.call('GET /api/agents')).body.agents).toMatchObject([{ id: other.id }]);
  await (await other.lease()).complete(script('pass'));
  expect((await lab.finished(run)).verdict).toBe('pass');
});

test('evidence is judged in order and once, and a case list is stored once', async () => {
  const { lab, run, lease } = await leasedTask();
  const listing = (side, cases) => [{ type: 'listing', side, cases }];
  await lease.evidence(2, listing('head', ['C()']));
  await lease.evidence(0, [...listing('base', ['A()', 'B()']), ...listing('head', ['A()', 'B()'])]);
  await lease.evidence(0, listing('base', ['repeated']));
  await lease.evidence(1, script('pass'));
  await lease.end('completed', { evidenceChunks: 3 });
  const { jobs } = await lab.finished(run);
  expect(jobs[0].result.notes).toEqual(['A()', 'B()', 'A()', 'B()', 'C()']);
  expect(await lab.sql('SELECT hash FROM "CaseList"')).toHaveLength(2);
});

test('text that PostgreSQL refuses does not wedge a job', async () => {
  const { lab, agent, run, lease } = await leasedTask();
  const [odd, mended] = ['a\0b\ud800c\\u0000 😀', 'a\uFFFDb\uFFFDc\\u0000 😀'];
  await lease.heartbeat({ activity: odd });
  await lab.runMatching(run, { jobs: [{ progress: { activity: mended } }] });
  expect((await lease.end('fault', { reason: odd })).status).toBe(204);

  const head = { outcome: 'failed', failures: 1, runs: 1 };
  const changes = (name) => [
    { name, change: 'regressed', kind: 'crash', base: null, head },
    { name: 'ADD()', change: 'removed', base: head, head: null },
  ];
  const findings = { reason: odd, changes: changes(odd), learnt: { recheckOnBase: [odd] } };
  await (await agent.lease()).complete(script('regression', findings));
  const { jobs } = await lab.finished(run);
  expect(jobs[0].result).toMatchObject({ reason: mended, changes: changes(mended) });
});

test("what a job learns goes into the next one's policy", async () => {
  const { lab, agent, run, lease } = await leasedTask();
  expect(lease.spec.policy).toMatchObject({ recheckOnBase: [], workers: null });
  await lease.complete(script('pass', { learnt: { recheckOnBase: ['ADD()'], workers: 2 } }));
  await lab.finished(run);

  const second = await lab.submit();
  const next = await agent.lease();
  expect(next.spec.policy).toMatchObject({ recheckOnBase: ['ADD()'], workers: 2 });
  await next.complete(script('pass'));
  await lab.finished(second);
  // The names led to no change, so the job does not keep them.
  const [{ spec }] = await lab.sql('SELECT spec FROM "Job" WHERE id = $1', [next.jobId]);
  expect(spec.policy).toMatchObject({ recheckOnBase: [], workers: 2 });

  await lab.submit();
  expect((await agent.lease()).spec.policy).toMatchObject({ recheckOnBase: [], workers: 2 });
});

test('a replica that starts leaves no agent waiting in a poll that it has forgotten', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const answered = vi.fn();
  const polling = agent.poll(60).then(answered);
  await waitingAgents(lab, 1);

  const { adminToken, joinToken } = lab.server;
  const replica = await startOrchestrator({ ...lab.options, adminToken, joinToken });
  onTestFinished(replica.close);

  await vi.waitFor(() => expect(answered).toHaveBeenCalled(), { timeout: 20_000 });
  await polling;
  expect(answered.mock.calls).toMatchObject([[{ status: 200, body: { lease: null } }]]);
});
