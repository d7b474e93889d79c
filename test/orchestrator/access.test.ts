import { stat } from 'node:fs/promises';
import { fastify } from 'fastify';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { ROUTES } from '../../core/api/route-table.ts';
import { guard } from '../../orchestrator/access/guard.ts';
import { readLocalLab, tokenFile } from '../../orchestrator/local-lab-discovery.ts';
import { openDatabase } from '../../orchestrator/store/database.ts';
import { startLab } from './test-lab.ts';

const ALLOWED = {
  'GET /healthz': 'public',
  'GET /readyz': 'public',
  'GET /metrics': 'admin metrics',
  'POST /api/runs': 'admin submit',
  'GET /api/runs/{id}': 'admin submit',
  'POST /api/runs/{id}/cancel': 'admin submit',
  'GET /api/jobs/{id}': 'admin submit',
  'GET /api/jobs/{id}/log': 'admin submit',
  'GET /api/jobs/{id}/shaders/{key}': 'admin submit',
  'GET /api/jobs/{id}/source': 'admin submit',
  'GET /api/repositories/{name}/trees': 'admin submit',
  'POST /api/repositories/{name}/packs': 'admin submit',
  'GET /api/repositories/{name}/config': 'admin submit',
  'PUT /api/repositories/{name}/config': 'admin',
  'DELETE /api/repositories/{name}/config': 'admin',
  'GET /api/repositories/{name}/commits': 'admin submit',
  'PUT /api/repositories/{name}/remote': 'admin',
  'DELETE /api/repositories/{name}/remote': 'admin',
  'GET /api/repositories/{name}/nights': 'admin submit',
  'POST /api/repositories/{name}/nights': 'admin submit',
  'GET /api/repositories/{name}/history/health': 'admin submit',
  'GET /api/repositories/{name}/history/case': 'admin submit',
  'GET /api/repositories/{name}/history/measures': 'admin submit',
  'GET /api/repositories/{name}/history/cases': 'admin submit',
  'GET /api/repositories/{name}/history/flaky': 'admin submit',
  'GET /api/repositories/{name}/history/support': 'admin submit',
  'GET /api/regressions': 'admin submit',
  'GET /api/regressions/{id}': 'admin submit',
  'POST /api/regressions/{id}/acknowledge': 'admin submit',
  'POST /api/regressions/{id}/bisect': 'admin submit',
  'GET /api/runs/{id}/regressions': 'admin submit',
  'POST /api/repositories/{name}/bisections': 'admin submit',
  'GET /api/bisections/{id}': 'admin submit',
  'POST /api/bisections/{id}/cancel': 'admin submit',
  'POST /api/agents': 'admin join',
  'GET /api/agents': 'admin submit',
  'DELETE /api/agents/{id}': 'admin',
  'POST /api/leases': 'agent',
  'POST /api/leases/{id}/heartbeat': 'agent',
  'POST /api/leases/{id}/source': 'agent',
  'PUT /api/leases/{id}/evidence/{chunk}': 'agent',
  'PUT /api/leases/{id}/log/{chunk}': 'agent',
  'POST /api/leases/{id}/end': 'agent',
  'POST /api/tokens': 'admin',
  'GET /api/tokens': 'admin',
  'DELETE /api/tokens/{id}': 'admin',
  'POST /api/github/webhook': 'public',
  'POST /api/github/setup': 'admin',
  'GET /api/github/repositories': 'admin',
  'PUT /api/github/repositories/{name}': 'admin',
  'DELETE /api/github/repositories/{name}': 'admin',
  'GET /github/setup': 'public',
  'GET /github/created': 'public',
  'GET /api/session': 'public',
  'POST /api/session': 'public',
  'DELETE /api/session': 'public',
  'POST /api/session/links': 'admin submit',
  'GET /auth/github': 'public',
  'GET /auth/github/callback': 'public',
  'GET /api/actions': 'admin submit',
  'GET /api/repositories': 'admin submit',
  'GET /api/repositories/{name}/targets': 'admin submit',
  'GET /api/repositories/{name}/targets/{target}/badge.svg': 'admin submit',
  'GET /api/runs': 'admin submit',
  'GET /api/queue': 'admin submit',
  'GET /api/fleet': 'admin submit',
  'GET /api/runs/{id}/summary': 'admin submit',
  'GET /api/jobs/{id}/summary': 'admin submit',
  'GET /api/jobs/{id}/timings': 'admin submit',
  'GET /api/jobs/{id}/cases': 'admin submit',
  'GET /api/jobs/{id}/case': 'admin submit',
  'POST /api/runs/{id}/rerun': 'admin submit',
  'POST /api/runs/{id}/approve': 'admin submit',
  'POST /api/agents/{id}/devices/{device}/drain': 'admin',
  'POST /api/agents/{id}/devices/{device}/resume': 'admin',
  'GET /api/events': 'admin submit',
  'GET /api/jobs/{id}/logs/{attempt}': 'admin submit',
  'GET /api/jobs/{id}/logs/{attempt}/marks': 'admin submit',
  'GET /api/jobs/{id}/logs/{attempt}/find': 'admin submit',
  'DELETE /api/agents/{id}/builder': 'admin',
  'DELETE /api/skips/{id}': 'admin',
  'GET /api/agent-file': 'public',
  'GET /api/agent-file/vklab-agent.mjs': 'public',
  'GET /api/builds': 'admin submit',
  'GET /api/leases/{id}/builds/{build}/bundle': 'agent',
  'GET /api/native/{platform}': 'admin join agent',
  'GET /api/native/{platform}/{sha256}': 'admin join agent',
  'POST /api/leases/idle-builds/{id}/source': 'agent',
  'POST /api/leases/{id}/builds/{build}/drop': 'agent',
  'PUT /api/agents/{id}/builder': 'admin',
  'PUT /api/checks/{id}': 'agent',
  'PUT /api/leases/{id}/builds/{build}/bundle': 'agent',
  'PUT /api/leases/{id}/builds/{build}/failure': 'agent',
  'PUT /api/native/{platform}': 'agent',
};

const createToken = async (lab, kind) =>
  (await lab.call('POST /api/tokens', { kind, name: 'ci' })).body;

async function admittedTo(lab, route, tokens) {
  const admitted = [];
  for (const [kind, token] of Object.entries(tokens)) {
    const [method, path] = route.replace(/{\w+}/g, '0').split(' ');
    const headers = token ? { authorization: `Bearer ${token}` } : {};
    const { status, body } = await fetch(lab.server.url + path, {
      method,
      headers,
      redirect: 'manual',
    });
    await body?.cancel();
    expect(status, route).toBeLessThan(500);
    if (status !== 401 && status !== 403) admitted.push(kind);
  }
  return admitted.includes('public') ? 'public' : admitted.join(' ');
}

test('every route admits exactly the tokens meant for it', async () => {
  const lab = await startLab();
  const tokens = {
    public: '',
    wrong: 'not-a-token',
    admin: lab.server.adminToken,
    submit: (await createToken(lab, 'submit')).token,
    join: lab.server.joinToken,
    metrics: (await createToken(lab, 'metrics')).token,
    agent: (await lab.enrol()).token,
  };
  const { body: openApi } = await lab.call('GET /api/openapi.json', undefined, { token: '' });
  expect(openApi.info.version).toBe('1.2.3');
  const found = {};
  for (const [path, methods] of Object.entries(openApi.paths)) {
    for (const method of Object.keys(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      found[route] = await admittedTo(lab, route, tokens);
    }
  }
  expect(found).toEqual(ALLOWED);
  const declared = Object.keys(ROUTES).map((route) => route.replace(/:(\w+)/g, '{$1}'));
  expect(Object.keys(found).sort()).toEqual(declared.sort());

  for (const page of ['/api/docs', '/api/docs/static/swagger-ui.css']) {
    expect((await lab.call(`GET ${page}`, undefined, { token: '' })).body).toContain('swagger');
  }
  const kept = JSON.stringify([lab.logLines, await lab.sql('SELECT * FROM "Token"')]);
  for (const token of Object.values(tokens).filter(Boolean)) expect(kept).not.toContain(token);
});

test('a route that declares no access admits nobody', async () => {
  const lab = await startLab();
  const db = openDatabase(lab.options.databaseUrl, pino({ enabled: false }));
  onTestFinished(() => db.$disconnect());
  const app = fastify();
  app.addHook('onRequest', (request) => guard({ db }, request));
  app.get('/forgotten', () => 'secret');
  const headers = { authorization: `Bearer ${lab.server.adminToken}` };
  expect((await app.inject({ url: '/forgotten', headers })).statusCode).toBe(403);
});

test('a token works until it is revoked', async () => {
  const lab = await startLab();
  const { id, token } = await createToken(lab, 'submit');
  const use = () => lab.call('GET /api/agents', undefined, { token });
  const list = async () => (await lab.call('GET /api/tokens')).body.tokens;
  expect((await use()).status).toBe(200);
  expect((await list()).at(-1)).toEqual({
    id,
    kind: 'submit',
    name: 'ci',
    createdAt: expect.any(String),
    builtIn: false,
    issuerId: (await list())[0].id,
    expiresAt: null,
    usesLeft: null,
    state: 'active',
  });

  await lab.call(`DELETE /api/tokens/${id}`);
  const { status, body } = await use();
  expect([status, body.message]).toEqual([401, expect.stringContaining('wrong or revoked')]);
  const builtIn = await list();
  expect(builtIn.map(({ kind }) => kind)).toEqual(['admin', 'join']);
  expect((await lab.call(`DELETE /api/tokens/${builtIn[0].id}`)).status).toBe(400);
});

test("the built-in tokens are kept privately, until the operator's replace them", async () => {
  const lab = await startLab();
  const { dataFolder } = lab.options;
  const { adminToken, joinToken } = lab.server;
  expect((await stat(tokenFile(dataFolder, 'admin'))).mode & 0o777).toBe(0o600);
  await lab.restart();
  expect(await readLocalLab(dataFolder)).toEqual({ url: lab.server.url, adminToken, joinToken });

  await lab.restart({ adminToken: 'chosen-by-the-operator' });
  expect(await readLocalLab(dataFolder)).toMatchObject({ adminToken: null, joinToken });
  expect((await lab.call('GET /api/tokens', undefined, { token: adminToken })).status).toBe(401);

  const { token } = await createToken(lab, 'submit');
  await expect(lab.restart({ adminToken: token })).rejects.toThrow(/VKLAB_TOKEN holds.*submit/);
  expect(await readLocalLab(dataFolder)).toBeNull();
});
