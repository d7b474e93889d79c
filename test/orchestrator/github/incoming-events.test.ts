import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { git } from '../../support/git.ts';
import { PRIVATE_KEY } from '../../support/strict-github.ts';
import { deliver, signed, WEBHOOK_SECRET } from '../../support/webhooks.ts';
import { script } from '../scripted-judge.ts';
import { eventually } from '../test-lab.ts';
import { brokenBuild, startGithubLab } from './github-lab.ts';

test('faults, limits, and repeated and reordered deliveries leave exactly one right set of checks', async () => {
  const config = 'targets: { a: {}, b: {} }';
  const env = { VKLAB_GITHUB_POLL_SECONDS: '86400' };
  const world = await startGithubLab({ config, env, backend: 'redis' });
  const { github, lab } = world;
  // A poll would find the comments in their true order, so the only one must be over first.
  await eventually(async () => expect(await lab.sql('SELECT FROM "Event"')).toHaveLength(1));
  const resetAt = () => String(Math.ceil(github.now() / 1000) + 200);
  const create = /POST .*check-runs/;
  github.faults.push(
    { on: /GET .*pulls\/1/, status: 502 },
    { on: create, status: 502, applied: true },
    { on: create, status: 502 },
    { on: create, status: 429, quietSeconds: 90, headers: () => ({ 'retry-after': '90' }) },
    { on: /PATCH .*check-runs/, status: 403, quietSeconds: 60, message: 'A secondary rate limit' },
    { on: /POST .*comments/, status: 502, applied: true },
    {
      on: /GET .*issues\/1\/comments/,
      status: 403,
      quietSeconds: 200,
      headers: () => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': resetAt() }),
    },
  );
  world.held = [];
  const pull = await world.open();
  await world.push(pull);
  await world.push(pull);
  await world.say(pull, '/vklab run -o ADD');
  github.advance(-5);
  await world.say(pull, '/vklab cancel');
  github.advance(5);
  await world.say(pull, '<!-- vklab -->\nA forged comment', 'outsider');
  const [cancel] = world.held.splice(4, 1);
  await deliver(lab.server.url, cancel);
  await eventually(async () => {
    github.advance(2);
    expect(await lab.sql('SELECT FROM "Subject" WHERE "cancelId" > 0')).toHaveLength(1);
  });
  const again = [...world.held.toReversed(), cancel, ...world.held];
  await Promise.all(again.map((each) => deliver(lab.server.url, each)));
  await eventually(() => {
    github.advance(5);
    expect(github.checks).toHaveLength(3);
  });

  // The verdict, with its annotation, is taken and then answered with an error.
  const when = ({ output }) => output.annotations.length > 0;
  github.faults.push({ on: /PATCH .*check-runs/, when, status: 502, applied: true });
  const agent = await lab.enrol();
  const broken = brokenBuild('src/a.c:3:1: error: no');
  await (await agent.lease()).complete(broken);
  await (await agent.lease()).complete(broken);
  await world.published();

  expect(github.faults).toEqual([]);
  expect(await world.runs()).toMatchObject([{ head: { commit: pull.head.sha } }]);
  const done = { head_sha: pull.head.sha, conclusion: 'failure' };
  expect(github.checks.toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject([
    { ...done, name: 'vklab', annotations: [{ path: 'src/a.c', start_line: 3 }] },
    { ...done, name: 'vklab / a', annotations: [] },
    { ...done, name: 'vklab / b', annotations: [] },
  ]);
  expect(world.ownComments()).toHaveLength(1);
  expect(github.comments[2].body).toContain('A forged comment');
});

test('an outage and a restart lose no report, and polling finds what no webhook told', async () => {
  const world = await startGithubLab();
  const { github, lab } = world;
  const agent = await lab.enrol();
  const first = await world.open();
  const lease = await agent.lease();
  github.down = true;
  await lease.complete(script('pass'));
  await eventually(() => expect(lab.logLines.join()).toContain('A post must wait'));

  world.held = [];
  const missed = await world.open({ by: 'owner' });
  github.activity.push({ after: missed.head.sha, actor: { login: 'owner' } });
  const unattributed = await world.open({ by: 'owner' });
  await world.say(first, '/vklab frobnicate');
  github.advance(1000);
  github.down = false;
  await lab.restart();
  await world.check(first.head.sha, { conclusion: 'success' });
  await world.check(missed.head.sha, { status: 'queued' });
  await world.check(unattributed.head.sha, { conclusion: 'action_required' });
  await world.comment('There is no command `frobnicate`');

  for (const late of world.held) await deliver(lab.server.url, late);
  await world.check(unattributed.head.sha, { status: 'queued' });

  const mirror = `${lab.options.dataFolder}/repositories/org%2Fggml.git`;
  const kept = lab.logLines.join() + (await git(mirror, 'config', '--list'));
  const secrets = [...github.tokens.keys(), WEBHOOK_SECRET, PRIVATE_KEY.split('\n')[1]];
  for (const secret of secrets) {
    expect(kept).not.toContain(secret);
    expect(kept).not.toContain(btoa(`x-access-token:${secret}`));
  }
});

test('bad deliveries are refused or ignored, and hostile names stay text', async () => {
  const world = await startGithubLab({ env: { VKLAB_GITHUB_REPOSITORIES: 'Org/GGML, org/other' } });
  const send = (delivery) => deliver(world.lab.server.url, delivery);
  const pull_request = { number: 1, head: { sha: 'a'.repeat(40) } };
  const good = world.delivery('pull_request', { action: 'opened', pull_request });
  const { 'x-hub-signature-256': _, ...unsigned } = good.headers;
  const elsewhere = { id: 2002, full_name: 'else/where', default_branch: 'main' };
  const option = { ...pull_request, head: { sha: '--upload-pack=touch' } };
  const cases = [
    [signed('pull_request', good.body, 'another secret'), 401, /signature/],
    [{ ...good, headers: unsigned }, 401, /signature/],
    [{ ...good, body: `${good.body} ` }, 401, /signature/],
    [signed('pull_request', '{"action":'), 400, /not JSON/],
    [signed('pull_request', 'null'), 400, /no pull_request event/],
    [world.delivery('pull_request', { action: 'opened', pull_request: option }), 400, /head.sha/],
    [world.delivery('constructor', {}), 202, /no use/],
    [world.delivery('pull_request', { action: 'new', pull_request }), 202, /asks nothing/],
    [world.delivery('push', { ref: 'refs/heads/a', repository: elsewhere }), 202, /not serve/],
  ];
  for (const [delivery, status, message] of cases) {
    expect(await send(delivery)).toEqual({ status, message: expect.stringMatching(message) });
  }
  const oversized = request(`${world.lab.server.url}/api/github/webhook`, {
    method: 'POST',
    headers: { ...good.headers, 'content-length': 26 * 2 ** 20 },
  });
  oversized.write('{');
  expect((await once(oversized, 'response'))[0].statusCode).toBe(413);
  oversized.destroy();
  expect(await world.lab.sql(`SELECT FROM "Event" WHERE id NOT LIKE 'branches/%'`)).toEqual([]);

  const hostile = '--upload-pack=$(id)`@all`<img>|';
  await git(world.folder, 'update-ref', `refs/heads/${hostile}`, 'main');
  world.held = [];
  const pull = await world.open();
  world.held = null;
  await world.change(pull, 'edited', { base: { ref: hostile } });
  const summary = expect.stringContaining(`\`\`${hostile}\`\``);
  await world.check(pull.head.sha, { status: 'queued', output: { summary } });
});

test('an admin makes the App through a link that works once', async () => {
  const { lab, github, open, check } = await startGithubLab({ app: {} });
  const visit = (path) => fetch(lab.server.url + path, { redirect: 'manual' });
  const { path } = (await lab.call('POST /api/github/setup', { organisation: 'org' })).body;
  const state = path.split('=')[1];
  const page = await (await visit(path)).text();
  expect(page).toContain(
    `action="${github.url}/organizations/org/settings/apps/new?state=${state}"`,
  );
  expect(JSON.parse(/value="(.*)"/.exec(page)[1].replaceAll('&quot;', '"'))).toMatchObject({
    public: true,
    redirect_url: 'http://lab.invalid/github/created',
    hook_attributes: { url: 'http://lab.invalid/api/github/webhook' },
    default_permissions: { checks: 'write', contents: 'read' },
  });

  const back = (code, secret = state) => visit(`/github/created?code=${code}&state=${secret}`);
  expect((await back('good-code', '0'.repeat(64))).status).toBe(404);
  expect((await back('stale-code')).status).toBe(400);
  const { headers } = await back('good-code');
  expect(headers.get('location')).toBe(`${github.url}/apps/vklab-test/installations/new`);
  expect((await back('good-code')).status).toBe(404);
  expect((await lab.call('POST /api/github/setup', {})).body.message).toContain('--replace');

  await lab.restart();
  await check((await open()).head.sha, { status: 'queued' });
  expect(lab.logLines.join()).not.toContain(state);
});
