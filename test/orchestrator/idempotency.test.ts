import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LabClient } from '../../cli/client/lab-client.ts';
import { post } from '../../dashboards/api/request.ts';
import { startNightLab } from './nightly/night-lab.ts';
import { GGML, startLab } from './test-lab.ts';

const AT = '/api/repositories/org%2Fggml';
const keyed = (key, token?) => ({ token, headers: { 'idempotency-key': key } });
const countOf = async (lab, table) => (await lab.sql(`SELECT FROM "${table}"`)).length;

async function runRequestIn(lab) {
  const sides = { base: await lab.side(GGML), head: await lab.side({ ...GGML, changed: 'yes' }) };
  return { repository: 'org/ggml', ...sides };
}

/** Sends a request three times at once and once more, and gives what all four were told. */
async function repeat(lab, route, body, read) {
  const send = () => lab.call(route, body, keyed(route));
  const replies = [...(await Promise.all([send(), send(), send()])), await send()];
  expect(replies.filter(({ status }) => status >= 300).map((it) => it.body)).toEqual([]);
  const told = new Set(replies.map((reply) => read(reply.body)));
  expect([...told]).toEqual([expect.any(String)]);
  return [...told][0];
}

test('each route that makes something makes it once for one key', async () => {
  const lab = await startNightLab();
  const bad = await lab.commit();
  const runId = await repeat(lab, 'POST /api/runs', await runRequestIn(lab), ({ id }) => id);
  await lab.call(`POST /api/runs/${runId}/cancel`);
  await repeat(lab, `POST /api/runs/${runId}/rerun`, undefined, (it) => it.runId);
  await repeat(lab, `POST ${AT}/nights`, {}, (it) => it.runId);
  await repeat(lab, `POST ${AT}/bisections`, { good: lab.first, bad }, ({ id }) => id);
  expect(await countOf(lab, 'Run')).toBe(4);

  const token = await repeat(
    lab,
    'POST /api/tokens',
    { kind: 'submit', name: 'ci' },
    (it) => it.token,
  );
  expect(await countOf(lab, 'Token')).toBe(3);
  expect((await lab.call('GET /api/agents', undefined, { token })).status).toBe(200);
  expect(JSON.stringify(await lab.sql('SELECT * FROM "IdempotencyKey"'))).not.toContain(token);
});

test("a key is its caller's, serves one request, and is not spent by a refusal", async () => {
  const lab = await startLab();
  const request = await runRequestIn(lab);
  const submit = (body, ...key) => lab.call('POST /api/runs', body, keyed(...key));
  expect((await submit({ ...request, repository: 'other' }, 'k')).status).toBe(400);
  const { body: first } = await submit(request, 'k');
  expect(await submit({ ...request, trust: 'untrusted' }, 'k')).toMatchObject({
    status: 422,
    body: { message: expect.stringContaining('another request') },
  });
  expect((await submit(request, 'k'.repeat(300))).status).toBe(400);

  const { token } = (await lab.call('POST /api/tokens', { kind: 'submit', name: 'ci' })).body;
  expect((await submit(request, 'k', token)).body.id).not.toBe(first.id);
  expect((await submit(request, 'other')).body.id).not.toBe(first.id);
});

test('an identical submit with no key gets the run that is still going', async () => {
  const lab = await startLab();
  const request = await runRequestIn(lab);
  const submit = async () => (await lab.call('POST /api/runs', request, keyed(''))).body.id;
  const [id, again] = await Promise.all([submit(), submit()]);
  expect(again).toBe(id);
  await lab.call(`POST /api/runs/${id}/cancel`);
  expect(await submit()).not.toBe(id);
  expect(await countOf(lab, 'Run')).toBe(2);
});

/** The address of a proxy that passes each request on, and spoils the first replies in these ways. */
async function startLossyProxy(lab, mishaps) {
  const proxy = createServer(async (request, response) => {
    const { 'idempotency-key': key = '' } = request.headers;
    const body = JSON.parse((await buffer(request)).toString());
    const { status, bytes } = await lab.call(`POST ${request.url}`, body, keyed(key));
    const relay = () =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(bytes);
    (mishaps.shift() ?? relay)(response);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return `http://127.0.0.1:${proxy.address().port}`;
}

test('a command sends again what lost its reply, and one run comes of it', async () => {
  const lab = await startLab();
  const url = await startLossyProxy(lab, [
    (response) => response.destroy(),
    (response) => response.writeHead(502).end('Bad Gateway'),
    (response) => response.writeHead(201).write('{"id":', () => response.destroy()),
  ]);
  const client = new LabClient({ url, token: lab.server.adminToken, tokenSource: 'VKLAB_TOKEN' });
  const request = await runRequestIn(lab);
  const { id } = await client.callWithRetries('POST /api/runs', { body: request });
  expect(await lab.sql('SELECT id FROM "Run"')).toEqual([{ id }]);
  expect((await client.callWithRetries('POST /api/runs', { body: request })).id).not.toBe(id);
});

test('a button that is pressed again after a lost reply acts once', async () => {
  const lab = await startLab();
  const { id } = await lab.submit();
  await lab.call(`POST /api/runs/${id}/cancel`);
  const url = await startLossyProxy(lab, [(response) => response.destroy()]);
  // A browser would resolve the page's paths against its address.
  const { fetch } = globalThis;
  const browser = vi.spyOn(globalThis, 'fetch');
  browser.mockImplementation((path, init) => fetch(new URL(path, url), init));
  onTestFinished(() => browser.mockRestore());
  const press = () => post('POST /api/runs/:id/rerun', { id });
  await expect(press()).rejects.toThrow('does not answer');
  await press();
  expect(await countOf(lab, 'Run')).toBe(2);
  await press();
  expect(await countOf(lab, 'Run')).toBe(3);
});
