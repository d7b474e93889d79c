import { createVerify, generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { jsonOf, serveGit } from './git-server.ts';
import { strictOauth } from './strict-oauth.ts';
import { WEBHOOK_SECRET } from './webhooks.ts';

export const APP_ID = 41;
export const REPOSITORY = { id: 1001, full_name: 'org/ggml', default_branch: 'main' };
export const PRIVATE_KEY = generateKeyPairSync('rsa', { modulusLength: 2048 })
  .privateKey.export({ type: 'pkcs1', format: 'pem' })
  .toString();

const BOT = { login: 'vklab[bot]', type: 'Bot' };
const CONCLUSIONS = ['success', 'failure', 'neutral', 'skipped', 'cancelled', 'action_required'];
const tooLong = (text) => Buffer.byteLength(text) > 65_535;

/** What GitHub's documentation forbids in a check, or leaves unsure. */
function faultOfCheck({ status, conclusion, output, actions = [] }, before) {
  if ((status === 'completed') !== CONCLUSIONS.includes(conclusion)) return 'a wrong conclusion';
  if (before?.status === 'completed' && status !== 'completed') return 'a check was reopened';
  if (!output.title || output.title.length > 255) return 'a wrong title';
  if (!output.summary || tooLong(output.summary)) return 'a wrong summary';
  if (output.annotations.length > 50) return 'too many annotations';
  const wordy = actions.some(({ label, description }) => label[20] || description[40]);
  return wordy || actions.length > 3 ? 'a wrong action' : null;
}

/**
 * A GitHub of one repository, whose git data is in `folder`. It fails the test on an unknown route,
 * on content past a documented limit, and on a request that a rate limit forbade.
 */
export async function startStrictGithub(folder: string) {
  let skew = 0;
  let ids = 0;
  let quietUntil = 0;
  const tokens = new Map();
  const github = {
    url: '',
    now: () => Date.now() + skew,
    advance(seconds) {
      skew += seconds * 1000;
    },
    nextId: () => ++ids,
    tokens,
    repository: { ...REPOSITORY },
    /** More repositories of the installation, which are only ever listed. */
    others: [],
    oauth: strictOauth(),
    pulls: [],
    comments: [],
    issues: [],
    checks: [],
    activity: [],
    permissions: { maintainer: 'write', owner: 'admin', reader: 'read' },
    /** The times of all writes, refused ones too. */
    writes: [],
    /** Each answers one request that fits it. With `applied`, the request takes effect first. */
    faults: [],
    down: false,
    breaches: [],
  };

  function writeCheck(body, check) {
    const fault = faultOfCheck(body, check);
    if (fault) return breach(422, fault);
    const annotations = [...(check?.annotations ?? []), ...body.output.annotations];
    const output = { ...body.output, annotations_count: annotations.length };
    if (check) return Object.assign(check, body, { output, annotations });
    github.checks.push({ ...body, id: ++ids, output, annotations });
    return github.checks.at(-1);
  }

  function writeComment({ body }, comment) {
    if (!comment) return refusal(404, 'Not Found');
    return tooLong(body) ? breach(422, 'a long comment') : Object.assign(comment, { body });
  }

  function writeIssue(changes, issue) {
    const { title, body } = { ...issue, ...changes };
    if (!title || title.length > 256 || tooLong(body)) return breach(422, 'a wrong issue');
    const updated_at = new Date(github.now()).toISOString();
    if (issue) return Object.assign(issue, changes, { updated_at });
    const made = { number: 1000 + ++ids, state: 'open', user: BOT, ...changes, updated_at };
    github.issues.push(made);
    return made;
  }

  function addComment(number, user, rest = {}) {
    const [id, time] = [++ids, new Date(github.now()).toISOString().replace(/\.\d+/, '')];
    const html_url = `${github.url}/org/ggml/pull/${number}#issuecomment-${id}`;
    const comment = { id, number, user, html_url, created_at: time, updated_at: time, ...rest };
    github.comments.push(comment);
    return comment;
  }

  const refusal = (status, message, headers = {}) =>
    Response.json({ message }, { status, headers });
  function breach(status, message) {
    github.breaches.push(message);
    return refusal(status, message);
  }
  const withId = (items, id) => items.find((item) => item.id === Number(id));

  const appRoutes = {
    'GET /app/installations': () => [{ id: 7 }],
    'POST /app/installations/7/access_tokens': ({ body }) => {
      const token = `ghs_${randomUUID()}`;
      tokens.set(token, body);
      return { token, expires_at: new Date(Date.now() + 3600_000), permissions: body.permissions };
    },
  };
  const routes = {
    'GET /installation/repositories': () => {
      const repositories = [...github.others, github.repository];
      return { total_count: repositories.length, repositories };
    },
    'GET ~/pulls': () => github.pulls.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at)),
    'GET ~/pulls/(\\d+)': (_, n) => github.pulls.find(({ number }) => number === Number(n)),
    'GET ~/collaborators/([^/]+)/permission': (_, login) =>
      github.permissions[login] && {
        permission: github.permissions[login],
        user: { id: github.oauth.ids[login] },
      },
    'GET /repos/[^/]+/[^/]+/activity': () => github.activity,
    'POST ~/check-runs': ({ body }) => writeCheck(body),
    'PATCH ~/check-runs/(\\d+)': ({ body }, id) => writeCheck(body, withId(github.checks, id)),
    'GET ~/commits/(\\w+)/check-runs': ({ query }, sha) => {
      const named = github.checks.filter(
        ({ head_sha, name }) => head_sha === sha && name === query.get('check_name'),
      );
      return { check_runs: query.get('filter') === 'all' ? named : named.slice(-1) };
    },
    'POST ~/issues': ({ body }) => writeIssue(body),
    'PATCH ~/issues/(\\d+)': ({ body }, n) => {
      const issue = github.issues.find(({ number }) => number === Number(n));
      return issue ? writeIssue(body, issue) : refusal(410, 'This issue was deleted');
    },
    'GET ~/issues': ({ query }) =>
      github.issues
        .filter(({ state }) => ['all', state].includes(query.get('state') ?? 'open'))
        .filter(({ updated_at }) => updated_at >= query.get('since'))
        .toReversed(),
    'GET ~/issues/comments': ({ query }) =>
      github.comments.filter(({ updated_at }) => updated_at >= query.get('since')),
    'GET ~/issues/(\\d+)/comments': (_, n) =>
      github.comments.filter(({ number }) => number === Number(n)),
    'POST ~/issues/(\\d+)/comments': ({ body }, n) => {
      const app = { performed_via_github_app: { id: APP_ID } };
      return writeComment(body, addComment(Number(n), BOT, app));
    },
    'PATCH ~/issues/comments/(\\d+)': ({ body }, id) =>
      writeComment(body, withId(github.comments, id)),
    '\\w+ (?!~/)/repos/.+': () => null,
  };
  const openRoutes = {
    'POST /app-manifests/good-code/conversions': () => ({
      id: APP_ID,
      slug: 'vklab-test',
      html_url: `${github.url}/apps/vklab-test`,
      pem: PRIVATE_KEY,
      webhook_secret: WEBHOOK_SECRET,
    }),
    'POST /app-manifests/.+': () => null,
    'POST /login/oauth/access_token': ({ body }) => github.oauth.exchange(body),
  };

  function routesFor(authorization = '') {
    const secret = authorization.split(' ')[1];
    if (!secret) return openRoutes;
    if (tokens.has(secret)) return routes;
    const user = github.oauth.users.get(secret);
    if (user) return { 'GET /user': () => user };
    const [header, claims, signature = ''] = secret.split('.');
    const verifier = createVerify('RSA-SHA256').update(`${header}.${claims}`);
    return verifier.verify(PRIVATE_KEY, signature, 'base64url') ? appRoutes : {};
  }

  function route(table, line, call) {
    const own = `/repos/${github.repository.full_name}`;
    for (const [pattern, handle] of Object.entries(table)) {
      const match = new RegExp(`^${pattern.replace('~', own)}$`).exec(line);
      if (!match) continue;
      const reply = handle(call, ...match.slice(1)) ?? refusal(404, 'Not Found');
      return reply instanceof Response ? reply : Response.json(reply);
    }
    return breach(404, `an unknown or unauthorised ${line}`);
  }

  /** Counts a write, and says what forbade it if anything did. */
  function countWrite() {
    github.writes.push(github.now());
    if (github.now() < quietUntil) return 'a write while told to wait';
    const within = (seconds) => github.writes.filter((at) => at > github.now() - seconds * 1000);
    const over = within(60).length > 80 || within(3600).length > 500;
    return over ? 'a write past the secondary rate limit' : null;
  }

  function answer(request, body) {
    const { pathname, searchParams: query } = new URL(request.url, github.url);
    const line = `${request.method} ${pathname.replace('/api/v3', '')}`;
    const forbidden = /^(POST|PATCH) \/repos/.test(line) && countWrite();
    if (forbidden) return breach(403, forbidden);
    const apply = () => route(routesFor(request.headers.authorization), line, { body, query });
    if (github.down) return refusal(503, 'Unavailable');
    const fault = github.faults.find(({ on, when = () => true }) => on.test(line) && when(body));
    if (!fault) return apply();
    github.faults.splice(github.faults.indexOf(fault), 1);
    if (fault.applied) apply();
    quietUntil = github.now() + (fault.quietSeconds ?? 0) * 1000;
    return refusal(fault.status, fault.message ?? 'A fault', fault.headers?.());
  }

  const server = createServer(async (request, response) => {
    if (request.url.includes('.git/')) {
      if (!request.url.startsWith(`/${github.repository.full_name}.git/`)) {
        return response.writeHead(404).end();
      }
      const token = atob(request.headers.authorization?.split(' ')[1] ?? '').split(':')[1];
      const allowed = tokens.get(token)?.permissions?.contents === 'read' && !github.down;
      return allowed ? serveGit(folder, request, response) : response.writeHead(401).end();
    }
    const reply = answer(request, await jsonOf(request));
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  github.url = `http://127.0.0.1:${server.address().port}`;
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect(github.breaches).toEqual([]);
  });
  return Object.assign(github, { addComment });
}
