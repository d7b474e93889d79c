import { expect, test } from 'vitest';
import { LINK_HOURS, SESSION_DAYS } from '../../../core/protocol/sign-in.ts';
import { signedIn, visitorOf } from '../../support/visitor.ts';
import { vklab } from '../../support/vklab.ts';
import { startLab } from '../test-lab.ts';

const HOUR = 3600_000;

const statusOf = async (visitor) => (await visitor.call('GET /api/runs')).status;

test('a link signs one browser in, and neither it nor a session lasts for ever', async () => {
  let skew = 0;
  const lab = await startLab({ now: () => Date.now() + skew });
  const env = { VKLAB_DATA_DIR: lab.options.dataFolder };
  const link = new URL((await vklab(['dashboard'], { env })).stdout);
  expect(link.origin + link.pathname + link.search).toBe(`${lab.server.url}/`);
  const secret = link.hash.replace('#sign-in=', '');
  expect((await lab.call('GET /api/runs', undefined, { token: secret })).status).toBe(401);

  const racers = await Promise.all([1, 2, 3].map(() => signedIn(lab, secret)));
  expect((await Promise.all(racers.map(statusOf))).sort()).toEqual([200, 401, 401]);
  const winner = racers.find(({ cookies }) => cookies.size > 0);
  const { body: viewer } = await winner.call('GET /api/session');
  expect(viewer).toMatchObject({ user: { name: 'admin' }, rights: { operate: true } });
  const kept = JSON.stringify([lab.logLines, await lab.sql('SELECT * FROM "Session"')]);
  for (const each of [secret, ...winner.cookies.values()]) expect(kept).not.toContain(each);

  const { body: unused } = await lab.call('POST /api/session/links');
  skew = LINK_HOURS * HOUR;
  const late = await visitorOf(lab).call('POST /api/session', unused);
  expect([late.status, late.body.message]).toEqual([401, expect.stringMatching(/vklab dashboard/)]);
  expect(await statusOf(winner)).toBe(200);
  skew = SESSION_DAYS * 24 * HOUR;
  expect(await statusOf(winner)).toBe(401);
});

test("a session has its token's rights, acts only from the lab's pages, and ends with either", async () => {
  const lab = await startLab();
  const { body: token } = await lab.call('POST /api/tokens', { kind: 'submit', name: 'ada' });
  const ada = visitorOf(lab);
  const { headers } = await ada.call('POST /api/session', { secret: ` ${token.token}\r\n` });
  expect(headers.get('set-cookie')).toMatch(/; HttpOnly; SameSite=Lax$/);
  const behindTls = { 'x-forwarded-proto': 'https' };
  const secure = await visitorOf(lab).call('POST /api/session', { secret: token.token }, behindTls);
  expect(secure.headers.get('set-cookie')).toContain('; Secure');
  expect(await statusOf(await signedIn(lab, lab.server.joinToken))).toBe(401);

  const run = await lab.submit();
  const cancel = `POST /api/runs/${run.id}/cancel`;
  for (const origin of ['http://127.0.0.1:1', `${lab.server.url}0`, 'null', '']) {
    expect((await ada.call(cancel, undefined, { origin })).status).toBe(403);
    expect((await ada.call('DELETE /api/session', undefined, { origin })).status).toBe(403);
  }
  expect((await lab.run(run)).state).toBe('queued');
  expect((await ada.call(cancel)).body.state).toBe('cancelled');
  expect((await ada.call('POST /api/agents/a/devices/d/drain', {})).status).toBe(403);
  expect((await ada.call('GET /api/actions?limit=3')).body.actions).toMatchObject([
    { by: 'ada', action: 'drain', status: 403 },
    { by: 'ada', action: 'cancel', status: 200, repository: 'org/ggml', subject: run.id },
    { by: 'admin', action: 'submit', status: 201, repository: 'org/ggml', subject: run.id },
  ]);

  const copy = visitorOf(lab);
  const admin = await signedIn(lab);
  for (const [name, value] of admin.cookies) copy.cookies.set(name, value);
  expect(await statusOf(copy)).toBe(200);
  await admin.call('DELETE /api/session');
  await lab.call(`DELETE /api/tokens/${token.id}`);
  expect(await Promise.all([admin, copy, ada].map(statusOf))).toEqual([401, 401, 401]);
});

test("every view's address has the page, which loads only the lab's own cached files", async () => {
  const visitor = visitorOf(await startLab());
  const page = await visitor.call('GET /');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self';/);
  expect(page.headers.get('content-security-policy')).not.toMatch(/unsafe|\*|:/);
  expect(page.headers.get('cache-control')).toContain('no-store');
  for (const path of ['/runs/nope', '/case?name=ADD(%3Cb%3E)', '/apiary']) {
    expect(await visitor.call(`GET ${path}`)).toMatchObject({ status: 200, text: page.text });
  }

  const script = await visitor.call(`GET ${/src="(.+?)"/.exec(page.text)[1]}`);
  expect(Object.fromEntries(script.headers)).toMatchObject({
    'content-type': expect.stringContaining('javascript'),
    'content-encoding': 'gzip',
    'cache-control': expect.stringContaining('immutable'),
  });
  for (const path of ['/api/nope', '/assets/nope.js', '/assets/..%2F..%2Fvklab.js']) {
    const { status, headers } = await visitor.call(`GET ${path}`);
    expect([403, 404]).toContain(status);
    expect(headers.get('cache-control')).toContain('no-store');
  }
});
