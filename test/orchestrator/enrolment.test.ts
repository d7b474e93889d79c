import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { installation } from '../../cli/installation.ts';
import { PROTOCOL_VERSION } from '../../core/api/lease.ts';
import { hashOf } from '../../orchestrator/identity/secrets.ts';
import { migrate, migrationsIn } from '../../orchestrator/store/migrations.ts';
import { GEFORCE, HOST, RADEON } from '../support/fleet.ts';
import { freshDatabase, query } from '../support/services.ts';
import { vklab } from '../support/vklab.ts';
import { startLab } from './test-lab.ts';

const PROFILE = { protocol: PROTOCOL_VERSION, host: HOST, devices: [GEFORCE], suites: ['ops'] };

async function startEnrolling(options = {}) {
  const lab = await startLab(options);
  return Object.assign(lab, {
    invite: async (limits = {}, token?) =>
      (await lab.call('POST /api/tokens', { kind: 'join', name: 'ana', ...limits }, { token }))
        .body,
    join: (token, name, rest = {}) =>
      lab.call('POST /api/agents', { ...PROFILE, name, ...rest }, { token }),
    agents: async () => (await lab.call('GET /api/agents')).body.agents,
  });
}

const statusesOf = (replies) => replies.map(({ status }) => status).sort();
const refusal = (words) => ({ status: 401, body: { message: expect.stringContaining(words) } });

test('an invite enrols one machine, however many come at once, and ends in a day', async () => {
  const lab = await startEnrolling();
  const { token, createdAt, expiresAt } = await lab.invite();
  const replies = await Promise.all([...'abcd'].map((name) => lab.join(token, name)));
  expect(statusesOf(replies)).toEqual([201, 401, 401, 401]);
  expect(await lab.join(token, 'e')).toMatchObject(refusal('used'));
  expect((await lab.call('GET /api/native/linux-x64', undefined, { token })).status).toBe(401);
  expect((Date.parse(expiresAt) - Date.parse(createdAt)) / 3600_000).toBeCloseTo(24, 1);

  const forTwo = await lab.invite({ uses: 2 });
  const rack = await Promise.all([...'fgh'].map((name) => lab.join(forTwo.token, name)));
  expect(statusesOf(rack)).toEqual([201, 201, 401]);

  const old = await lab.invite();
  await lab.sql('UPDATE "Token" SET "expiresAt" = now() WHERE id = $1', [old.id]);
  expect(await lab.join(old.token, 'i')).toMatchObject(refusal('expired'));
  const { tokens } = (await lab.call('GET /api/tokens')).body;
  expect(tokens.filter(({ name }) => name === 'ana').map(({ state }) => state)).toEqual([
    'used',
    'used',
  ]);
});

test('an enrolment that is repeated gives the same agent, and uses its invite once', async () => {
  const lab = await startEnrolling();
  const { token } = await lab.invite();
  const key = randomUUID();
  const [first, ...repeats] = await Promise.all([1, 2, 3].map(() => lab.join(token, 'a', { key })));
  expect(first.status).toBe(201);
  expect(repeats.map(({ body }) => body)).toEqual([first.body, first.body]);
  expect(await lab.agents()).toHaveLength(1);
  expect(await lab.join(token, 'a', { key: randomUUID() })).toMatchObject(refusal('used'));
});

test('only an invite made after a revocation lets the machine in again, as it was left', async () => {
  const lab = await startEnrolling();
  const { joinToken, adminToken } = lab.server;
  const earlier = await lab.invite();
  const { agentId, token } = (await lab.join(joinToken, 'attic')).body;
  const device = `/api/agents/${agentId}/devices/${encodeURIComponent(GEFORCE.id)}`;
  await lab.call(`POST ${device}/drain`, { reason: 'new fans' });
  await lab.sql(
    `INSERT INTO "Chart" ("agentId", "deviceId", "quarantinedAt") VALUES ($1, $2, now())`,
    [agentId, GEFORCE.id],
  );
  await lab.call(`DELETE /api/agents/${agentId}`);

  const forMany = await lab.invite({ uses: null });
  for (const held of [joinToken, adminToken, earlier.token, forMany.token]) {
    expect(await lab.join(held, 'attic')).toMatchObject(refusal('revoked this agent'));
    expect(await lab.join(held, 'renamed', { key: token })).toMatchObject(refusal('revoked'));
  }
  expect(await lab.agents()).toEqual([]);

  const asLeft = {
    devices: [{ drain: { reason: 'new fans' }, fitness: { state: 'quarantined' } }],
  };
  expect((await lab.join((await lab.invite()).token, 'attic', { key: token })).status).toBe(201);
  expect(await lab.agents()).toMatchObject([asLeft]);
  // As a container does that keeps no data folder.
  expect((await lab.join(joinToken, 'attic')).status).toBe(201);
  expect((await lab.agents()).at(-1)).toMatchObject(asLeft);
});

test('runs wait for no earlier record of a machine, unless only its name says so', async () => {
  const lab = await startEnrolling();
  const withDriver = (info, gpu = GEFORCE) => ({
    devices: [{ ...gpu, id: info, driver: { ...gpu.driver, info } }],
  });
  const enrol = async (invited, rest) =>
    (await lab.join((await lab.invite({ name: invited })).token, 'attic', rest)).body;
  const isWaitedFor = async () => {
    const run = await lab.submit();
    const { jobs, notes } = await lab.runMatching(run, {
      jobs: expect.arrayContaining([expect.anything()]),
    });
    const isPlanned = jobs.some((job) => job.class.includes('old'));
    expect(notes.some((note) => /No job was planned for .*\bold\b/.test(note))).toBe(!isPlanned);
    return isPlanned;
  };
  const old = await enrol('ana', withDriver('old'));
  const lastSeen = (time) =>
    lab.sql(`UPDATE "Agent" SET "lastSeenAt" = ${time} WHERE id = $1`, [old.agentId]);
  await lastSeen("'2000-01-01'");

  await enrol('bob', withDriver('of another invitee'));
  await enrol('ana', { ...withDriver('on another host'), host: { ...HOST, name: 'cellar' } });
  await enrol('ana', withDriver('of another GPU', RADEON));
  expect(await isWaitedFor()).toBe(true);

  const { agentId } = await enrol('ana', withDriver('new'));
  expect(await isWaitedFor()).toBe(false);

  // One call shows that it is an agent of its own, also when it is away again.
  await lab.sql(
    `UPDATE "Token" SET "createdAt" = '2001-01-01' FROM "Agent" a
     WHERE a.id = $1 AND "Token".id = a."tokenId"`,
    [agentId],
  );
  await lastSeen("'2002-01-01'");
  expect(await isWaitedFor()).toBe(true);
  expect((await lab.call('GET /api/native/linux-x64', undefined, old)).status).not.toBe(401);
});

test('revoking a token says what it let in, and how to end that', async () => {
  const lab = await startEnrolling();
  const env = { VKLAB_URL: lab.server.url, VKLAB_TOKEN: lab.server.adminToken };
  const revoke = async (name) => (await vklab(['token', 'revoke', name], { env })).stdout;
  const bob = (await lab.call('POST /api/tokens', { kind: 'admin', name: 'bob' })).body;
  await lab.join((await lab.invite({}, bob.token)).token, 'attic');
  await lab.join(lab.server.joinToken, 'rack');
  const { tokens } = (await lab.call('GET /api/tokens')).body;
  const attic = tokens.find(({ name }) => name === 'attic');

  for (const name of ['bob', 'ana']) {
    const said = await revoke(name);
    expect(said).toMatch(new RegExp(`attic.*agent.*vklab token revoke ${attic.id}`));
    expect(said).not.toContain('rack');
  }
  expect(await revoke('rack')).toContain('built-in join token');
});

test('join tokens from before invites had limits get them', async () => {
  const url = await freshDatabase();
  const all = await migrationsIn(installation.migrations);
  const before = all.filter((name) => name < '20261230');
  await migrate(url, installation.migrations, before);
  for (const [name, kind] of Object.entries({ used: 'join', unused: 'join', old: 'agent' })) {
    const insert = 'INSERT INTO "Token" (id, name, kind, hash) VALUES ($1, $1, $2, $3)';
    await query(url, insert, [name, kind, hashOf(name)]);
  }
  await query(
    url,
    `INSERT INTO "Agent" (id, "tokenId", name, profile, "lastSeenAt")
     VALUES ('old', 'old', 'old', $1, now())`,
    [PROFILE],
  );
  await query(
    url,
    `INSERT INTO "Action" (id, by, via, action, subject, status)
     VALUES ('1', 'used', 'token', 'enrol', 'old', 201)`,
  );

  const lab = await startEnrolling({ env: { DATABASE_URL: url } });
  expect((await lab.call('GET /api/tokens')).body.tokens).toMatchObject([
    { kind: 'admin', expiresAt: null },
    { kind: 'join', expiresAt: null, usesLeft: null },
    { name: 'old', issuerId: 'used', expiresAt: null },
    { name: 'unused', usesLeft: 1, expiresAt: expect.any(String) },
    { name: 'used', usesLeft: 0 },
  ]);
  expect(await lab.join('used', 'a')).toMatchObject(refusal('used'));
  expect((await lab.join('unused', 'a')).status).toBe(201);
});
