import { expect, test } from 'vitest';
import { BUILDS_WHEN_IDLE, WARMS_WHEN_IDLE } from '../../core/api/idle-build.ts';
import { GEFORCE, RADEON } from '../support/fleet.ts';
import { script } from './scripted-judge.ts';
import { startLab } from './test-lab.ts';

const saying = (activity) => ({ jobs: [{ progress: { activity } }] });

test('a paused agent gets nothing, and everyone who waits is told why', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const pause = 'its battery is at 12%';
  agent.profile.pause = pause;
  const polling = agent.poll();
  const run = await lab.submit();
  await lab.runMatching(run, saying(`waiting: a device of this class is paused: ${pause}`));
  expect((await lab.call('GET /api/agents')).body.agents).toMatchObject([{ pause }]);
  const { devices } = (await lab.call('GET /api/fleet')).body;
  expect(devices).toMatchObject([{ state: 'idle', agent: { pause } }]);

  agent.profile.pause = null;
  expect((await agent.lease()).runId).toBe(run.id);
  expect((await polling).body.lease).toBeNull();
});

test('an agent holds a lease on each GPU, and loses the one that it stops naming', async () => {
  const lab = await startLab();
  const agent = await lab.enrol([GEFORCE, RADEON]);
  const stranger = await lab.enrol([{ ...GEFORCE, name: 'Another GPU' }], 'stranger');
  stranger.profile.repositories = ['other/*'];
  await stranger.poll(0);
  const run = await lab.submit();
  const first = await agent.lease();
  agent.profile.leases = [first.id];
  const second = await agent.lease();
  expect([first.deviceId, second.deviceId].sort()).toEqual([RADEON.id, GEFORCE.id]);
  expect((await second.heartbeat()).status).toBe(204);

  const again = await agent.lease();
  expect(again.deviceId).toBe(second.deviceId);
  expect((await second.heartbeat()).body.message).toContain('came back without its task');
  await first.complete(script('pass'));
  await again.complete(script('pass'));
  expect((await lab.finished(run)).jobs.map(({ attempts }) => attempts).sort()).toEqual([1, 2]);
});

test("one pull request's many runs don't keep another waiting, nor does a hand-back", async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const first = await lab.submit({ about: { pull: 1 } });
  const submit = async (pull) => {
    const { base, head } = first;
    const request = { repository: 'org/ggml', base, head, about: { pull } };
    const { body } = await lab.call('POST /api/runs', request);
    return lab.runMatching(body, { jobs: [{ state: 'queued' }] });
  };
  const second = await submit(1);
  const other = await submit(2);
  await (await agent.lease()).complete(script('pass'));
  for (const { id } of [other, other]) {
    const lease = await agent.lease();
    expect(lease.runId).toBe(id);
    await lease.end('handed-back', { reason: 'its owner is using a GPU' });
  }
  await (await agent.lease()).complete(script('pass'));
  expect(await lab.finished(other)).toMatchObject({ jobs: [{ attempts: 1 }] });
  expect((await agent.lease()).runId).toBe(second.id);
});

test('a job that proved long is split over the idle devices', async () => {
  const lab = await startLab();
  const cards = ['0', '1', '2'].map((id) => ({ ...GEFORCE, id }));
  const agent = await lab.enrol(cards);
  const durations = { 'ADD 0': 100, 'ADD 1': 100 };
  const first = await lab.submit();
  const whole = await agent.lease();
  expect(whole.spec.policy.slices).toBe(1);
  await whole.complete(script('pass', { learnt: { durations } }));
  await lab.finished(first);

  const polling = agent.lease();
  const second = await lab.submit();
  const slice = await polling;
  expect(slice.spec.policy).toMatchObject({ slices: 3, slice: 0, durations });
  agent.profile.leases = [slice.id];
  const next = await agent.lease();
  expect(next.spec.policy.slice).toBe(1);
  expect(next.deviceId).not.toBe(slice.deviceId);
  await lab.runMatching(second, { jobs: [{ slices: { done: 0, total: 3 } }] });
});

test('only an agent that may build when idle is offered a base, or given its source', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  const run = await lab.submit();
  const lease = await agent.lease();
  await lease.complete(script('pass'));
  const route = `POST /api/leases/idle-builds/${lease.jobId}/source`;
  const fetchSource = async () => (await lab.call(route, { have: [] }, agent)).status;
  expect(await fetchSource()).toBe(404);

  agent.profile.abilities = [BUILDS_WHEN_IDLE];
  expect((await agent.poll(0)).body.idleBuild).toMatchObject({ tree: run.base.tree });
  expect(await fetchSource()).toBe(200);

  agent.profile.repositories = ['other/*'];
  expect((await agent.poll(0)).body).not.toHaveProperty('idleBuild');
  expect(await fetchSource()).toBe(404);
});

test('a warm-up is of every op, on the devices that are not drained, if the owner allows it', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.submit({ options: { selection: { ops: 'ADD' }, scope: 'affected' } });
  const lease = await agent.lease();
  await lease.complete(script('pass'));
  const offered = async () => (await agent.poll(0)).body.idleBuild.warmUp;
  agent.profile.abilities = [BUILDS_WHEN_IDLE];
  expect(await offered()).toBeUndefined();

  agent.profile.abilities.push(WARMS_WHEN_IDLE);
  const { deviceIds, policy } = await offered();
  expect(deviceIds).toEqual([lease.deviceId]);
  expect([policy.selection, policy.scope]).toEqual([{}, 'all']);
  const device = `/api/agents/${agent.id}/devices/${encodeURIComponent(lease.deviceId)}`;
  await lab.call(`POST ${device}/drain`, { reason: 'Its fan rattles' });
  expect(await offered()).toBeUndefined();
});
