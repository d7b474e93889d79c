import { pino } from 'pino';
import { expect, test } from 'vitest';
import { callPatiently } from '../../agent/lease/connection.ts';
import { LabClient } from '../../cli/client/lab-client.ts';
import { MAX_LISTED_CASES } from '../../core/api/lease.ts';
import { startLab } from './test-lab.ts';

const statusesOf = async (count, send) =>
  (await Promise.all(Array.from({ length: count }, send))).map(({ status }) => status).sort();

test('a caller past its rate on a route is told to wait, and nobody else is', async () => {
  const lab = await startLab({ env: { VKLAB_REQUESTS_PER_SECOND: '0.3' } });
  const [busy, neighbour] = [await lab.enrol(), await lab.enrol()];
  const nothing = { id: 'none', fence: 1 };
  const stranger = { token: '' };

  expect(await statusesOf(4, () => busy.holding(nothing).log(0, ''))).toEqual([404, 404, 404, 429]);
  // The body is never looked at.
  const refused = await busy.holding({ id: 'other', fence: 1 }).log(1, 42);
  expect(refused.body.message).toMatch(/takes 3 requests in 10 seconds.*again in \d+ second/);
  expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await busy.holding(nothing).heartbeat()).status).toBe(404);
  expect((await neighbour.holding(nothing).log(0, '')).status).toBe(404);

  expect(await statusesOf(4, () => lab.call('GET /api/session', undefined, stranger))).toContain(
    429,
  );
  for (const route of ['GET /healthz', 'GET /readyz', 'GET /', 'POST /api/github/webhook']) {
    expect(await statusesOf(5, () => lab.call(route, undefined, stranger))).not.toContain(429);
  }
});

test('an agent and a command wait until the lab takes their call', async () => {
  const lab = await startLab({ env: { VKLAB_REQUESTS_PER_SECOND: '0.1' } });
  const { url, adminToken: token } = lab.server;
  expect(await statusesOf(2, () => lab.call('GET /api/fleet'))).toEqual([200, 429]);
  expect(await statusesOf(2, () => lab.call('GET /api/runs'))).toEqual([200, 429]);

  const connection = { url, token, version: '1', logger: pino({ level: 'silent' }) };
  const { signal } = new AbortController();
  const replies = await Promise.all([
    callPatiently(connection, 'GET /api/fleet', { signal }),
    new LabClient({ url, token, tokenSource: 'the test' }).call('GET /api/runs'),
  ]);
  expect(replies).toMatchObject([{ devices: [] }, { runs: [] }]);
});

test('listings past the limit on cases are refused, and a repeated chunk counts once', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  await lab.submit();
  const lease = await agent.lease();
  const listing = (count) => [{ type: 'listing', side: 'head', cases: Array(count).fill('A()') }];
  const half = listing(MAX_LISTED_CASES / 2);

  for (const chunk of [0, 0, 1]) expect((await lease.evidence(chunk, half)).status).toBe(204);
  expect(await lease.evidence(2, listing(1))).toMatchObject({
    status: 413,
    body: { message: expect.stringContaining('400,000 cases') },
  });
  expect((await lease.evidence(2, listing(0))).status).toBe(204);
});
