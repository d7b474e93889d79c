import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PROTOCOL_VERSION } from '../../../core/api/lease.ts';
import { readLocalLab } from '../../../orchestrator/local-lab-discovery.ts';
import { findPrivatePostgres } from '../../../orchestrator/store/private-postgres.ts';
import { eventually } from '../../orchestrator/test-lab.ts';
import { GEFORCE, HOST } from '../../support/fleet.ts';
import { query } from '../../support/services.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const PROFILE = { protocol: PROTOCOL_VERSION, host: HOST, devices: [GEFORCE], suites: ['ops'] };

test('on SIGTERM a lab answers its polls, finishes what it was asked, and stops its database', async () => {
  const dataFolder = await scratchFolder();
  const postgres = join(dataFolder, 'postgres');
  const env = { VKLAB_DATA_DIR: dataFolder, DATABASE_URL: '', REDIS_URL: '', VKLAB_TOKEN: '' };
  const serving = vklab(['serve', '--port', '0'], { env, forceKillAfterDelay: false });
  onTestFinished(async () => {
    serving.kill();
    await serving;
  });
  const lab = await vi.waitUntil(() => readLocalLab(dataFolder), { timeout: 120_000 });
  const post = (path: string, token: string) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const call = request(lab.url + path, { method: 'POST', headers });
    const reply = once(call, 'response').then(async ([response]) => {
      return { status: response.statusCode, body: await json(response) };
    });
    return { call, reply };
  };

  const enrolling = post('/api/agents', lab.adminToken);
  enrolling.call.end(JSON.stringify({ ...PROFILE, name: 'bench' }));
  const unfinished = post('/api/tokens', lab.adminToken);
  unfinished.call.write('{ "kind": "submit",');
  const poll = post('/api/leases', (await enrolling.reply).body.token);
  // A paused agent is ordered no check, so its poll waits.
  const offer = { ...PROFILE, pause: 'It is in use.', warmTrees: [], leases: [] };
  poll.call.end(JSON.stringify({ ...offer, waitSeconds: 60 }));
  const databaseUrl = await findPrivatePostgres(postgres);
  await eventually(async () => {
    const waiting = 'SELECT FROM "Agent" WHERE "waitingUntil" IS NOT NULL';
    expect(await query(databaseUrl, waiting)).toHaveLength(1);
  });

  serving.kill('SIGTERM');
  expect(await poll.reply).toMatchObject({ status: 200, body: { lease: null } });
  unfinished.call.end('"name": "late" }');
  expect(await unfinished.reply).toMatchObject({ status: 201, body: { name: 'late' } });

  const { exitCode, stdout } = await serving;
  expect(exitCode).toBe(0);
  expect(stdout).not.toMatch(/"level":[56]0/);
  expect(await findPrivatePostgres(postgres)).toBeNull();
  expect(await readLocalLab(dataFolder)).toBeNull();
});
