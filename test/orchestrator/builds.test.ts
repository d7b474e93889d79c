import { readdir, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FENCE_HEADER } from '../../core/api/lease.ts';
import { ARCHIVE_TYPE, SHARED_BUNDLES } from '../../core/protocol/build.ts';
import { checksumOf } from '../support/archives.ts';
import { GEFORCE } from '../support/fleet.ts';
import { eventually, startLab } from './test-lab.ts';

const TOOLCHAINS = [{ platform: 'linux-x64', id: 'gcc', libc: 'glibc 2.36' }];

async function enrol(lab, name, { devices = [GEFORCE], ...profile } = {}) {
  const agent = await lab.enrol(devices, name);
  const host = { ...agent.profile.host, id: name };
  Object.assign(agent.profile, {
    host,
    abilities: [SHARED_BUNDLES],
    compiles: 'toolchains' in profile,
    ...profile,
  });
  const update = `UPDATE "Agent" SET profile = $1, "profileHash" = 'changed' WHERE id = $2`;
  await lab.sql(update, [agent.profile, agent.id]);
  const callOn = (lease, route, body?, type?) => {
    const [method, path] = route.split(' ');
    const options = { token: agent.token, type, headers: { [FENCE_HEADER]: String(lease.fence) } };
    return lab.call(`${method} /api/leases/${lease.id}/builds/${path}`, body, options);
  };
  const upload = (lease, side, text = `${side}'s`, sha256 = checksumOf(text)) => {
    const path = `${lease.supply[side].id}/bundle?sha256=${sha256}&seconds=2`;
    return callOn(lease, `PUT ${path}`, text, ARCHIVE_TYPE);
  };
  return { ...agent, callOn, upload };
}

async function approvedBuilder(lab, profile) {
  const rack = await enrol(lab, 'rack', { toolchains: TOOLCHAINS, ...profile });
  expect((await lab.call(`PUT /api/agents/${rack.id}/builder`)).status).toBe(204);
  return rack;
}

const waiting = (activity) => ({ jobs: [{ progress: { activity } }] });
const statesOf = async (lab) =>
  (await lab.call('GET /api/builds')).body.builds.map(({ state }) => state);

test('a builder builds on its way, others wait and then fetch, until it is dismissed', async () => {
  const lab = await startLab();
  const rack = await approvedBuilder(lab);
  const board = await enrol(lab, 'board');
  expect(await lab.call(`PUT /api/agents/${board.id}/builder`)).toMatchObject({
    status: 400,
    body: { message: expect.stringContaining('it has no compiler') },
  });

  const cancelled = await lab.submit();
  const abandoned = await rack.lease();
  await lab.call(`POST /api/runs/${cancelled.id}/cancel`);
  expect((await rack.upload(abandoned, 'base')).status).toBe(409);
  await eventually(async () => expect(await statesOf(lab)).toEqual(['dropped', 'dropped']));

  await lab.submit();
  const inLine = await rack.lease();
  const building = { state: 'building' };
  expect(inLine.supply).toMatchObject({ buildsOnly: false, base: building, head: building });
  const second = await lab.submit();
  const fetching = board.lease();
  await lab.runMatching(second, waiting('waiting: rack is building base'));
  expect((await rack.upload(inLine, 'base', 'cut sh', checksumOf('cut short'))).status).toBe(400);
  for (const side of ['base', 'head']) expect((await rack.upload(inLine, side)).status).toBe(204);

  const held = await fetching;
  const { head } = held.supply;
  expect(head).toMatchObject({ state: 'stored', archive: { sha256: checksumOf("head's") } });
  expect((await board.callOn(held, `GET ${head.id}/bundle`)).body).toBe("head's");
  expect((await board.upload(held, 'head', 'forged')).status).toBe(403);
  expect((await board.callOn(held, `GET ${abandoned.supply.head.id}/bundle`)).status).toBe(403);
  expect(await readdir(join(lab.options.dataFolder, 'bundles'))).toHaveLength(2);

  const { agents } = (await lab.call('GET /api/agents')).body;
  expect(agents).toMatchObject([
    { buildsFor: ['linux-x64'], builder: { by: 'admin' } },
    { buildsFor: [], builder: null },
  ]);
  expect((await lab.call(`DELETE /api/agents/${rack.id}/builder`)).status).toBe(204);
  expect((await board.callOn(held, `GET ${head.id}/bundle`)).status).toBe(410);
  expect((await lab.call(`GET /api/actions?subject=${rack.id}`)).body.actions).toMatchObject([
    { action: 'dismiss-builder', detail: 'rack' },
    { action: 'approve-builder', detail: 'rack' },
    { action: 'enrol' },
  ]);
});

async function strikeOut(lab, rack, building) {
  await lab.sql(
    `INSERT INTO "Strike" (id, "agentId", "deviceId", "jobId", tree, reason)
     SELECT tree, $1, $2, $3, tree, 'It failed.' FROM unnest(ARRAY['a', 'b', 'c']) AS tree`,
    [rack.id, GEFORCE.id, building.jobId],
  );
  const quarantined = 'SELECT FROM "Chart" WHERE "quarantinedAt" IS NOT NULL';
  await eventually(async () => expect(await lab.sql(quarantined)).toHaveLength(1));
}

const WITHDRAWN = {
  status: 409,
  body: { message: 'The lease is over. The device was quarantined.' },
};

test('a builder whose device is quarantined finishes its builds, and then the task moves on', async () => {
  const lab = await startLab();
  const rack = await approvedBuilder(lab);
  const board = await enrol(lab, 'board');
  await lab.submit();
  const building = await rack.lease();
  const fetching = board.lease();
  await strikeOut(lab, rack, building);

  for (const side of ['base', 'head']) expect((await rack.upload(building, side)).status).toBe(204);
  expect(await building.heartbeat()).toMatchObject(WITHDRAWN);
  expect(await fetching).toMatchObject({ jobId: building.jobId });
  expect(await statesOf(lab)).toEqual(['stored', 'stored']);
});

test("a quarantined builder's lease ends too when the lab has dropped its builds", async () => {
  const lab = await startLab();
  const rack = await approvedBuilder(lab);
  await enrol(lab, 'board');
  await lab.submit();
  const building = await rack.lease();
  await strikeOut(lab, rack, building);

  expect((await lab.call(`DELETE /api/agents/${rack.id}/builder`)).status).toBe(204);
  expect((await rack.upload(building, 'base')).status).toBe(410);
  const drop = `POST ${building.supply.base.id}/drop`;
  expect((await rack.callOn(building, drop, { reason: 'Refused.' })).status).toBe(410);
  expect(await building.heartbeat()).toMatchObject(WITHDRAWN);
});

test("a quarantined builder's retrial goes on after its builds", async () => {
  const lab = await startLab();
  const rack = await approvedBuilder(lab);
  await lab.submit();
  const retrial = await rack.lease();
  await lab.sql(
    `INSERT INTO "Inquiry" ("taskId", kind, content) SELECT id, 'retrial', '{}' FROM "Task"`,
  );
  await lab.sql('UPDATE "Chart" SET "quarantinedAt" = now()');
  for (const side of ['base', 'head']) expect((await rack.upload(retrial, side)).status).toBe(204);
  expect((await retrial.heartbeat()).status).toBe(204);
});

test('with its builder away, an agent builds for itself, or its task ends unjudged', async () => {
  const lab = await startLab({ env: { VKLAB_BUILDER_WAIT_SECONDS: '3600' } });
  const rack = await approvedBuilder(lab, { devices: [] });
  const board = await enrol(lab, 'board');
  const run = await lab.submit();
  const hangUp = new AbortController();
  const polling = board.poll(60, hangUp.signal).catch(() => {});
  await lab.runMatching(run, waiting('waiting: it is in line to be built by rack'));

  await lab.sql(`UPDATE "Agent" SET "lastSeenAt" = now() - interval '2 hours' WHERE id = $1`, [
    rack.id,
  ]);
  const reason = 'agent board does not build, and no approved builder for linux-x64 is connected';
  await lab.runMatching(run, waiting(`waiting: ${reason}`));
  await lab.sql(`UPDATE "Task" SET "strandedSince" = now() - interval '2 hours'`);
  expect(await lab.finished(run)).toMatchObject({
    verdict: 'unjudged',
    jobs: [{ result: { reason: expect.stringContaining(reason) } }],
  });
  hangUp.abort();
  await polling;

  const desk = await enrol(lab, 'desk', { toolchains: TOOLCHAINS });
  await lab.submit();
  expect((await desk.lease()).supply).toBeUndefined();
});

test('a lease only for building must deliver, and retention keeps the bundles that fit and exist', async () => {
  const lab = await startLab({ env: { VKLAB_KEEP_BUNDLE_GIB: String(10 / 2 ** 30) } });
  const rack = await approvedBuilder(lab, { devices: [] });
  const board = await enrol(lab, 'board');
  const run = await lab.submit();
  const fetching = board.lease();

  const idle = await rack.lease();
  expect(idle.supply.buildsOnly).toBe(true);
  await rack.upload(idle, 'base');
  await idle.end('completed', { evidenceChunks: 0 });
  const again = await rack.lease();
  expect(again.supply).toMatchObject({ base: { state: 'stored' }, head: { state: 'building' } });
  await rack.upload(again, 'head');
  await again.end('completed', { evidenceChunks: 0 });
  const { supply } = await fetching;
  const { jobs } = (await lab.call(`GET /api/runs/${run.id}/summary`)).body;
  expect(jobs[0].timeline.map(({ ending }) => ending)).toEqual(['fault', 'built', null]);

  const folder = join(lab.options.dataFolder, 'bundles');
  for (const name of await readdir(folder)) await utimes(join(folder, name), 0, 0);
  await lab.sql(`UPDATE "Build" SET "usedAt" = now() - interval '2 hours' WHERE id = $1`, [
    supply.head.id,
  ]);
  await lab.restart();
  await eventually(async () => expect(await readdir(folder)).toEqual([checksumOf("base's")]));
  expect(await statesOf(lab)).toEqual(['dropped', 'dropped', 'stored']);

  await rm(folder, { recursive: true });
  await lab.restart();
  await eventually(async () => expect(await statesOf(lab)).not.toContain('stored'));
});
