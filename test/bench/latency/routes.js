import { randomUUID } from 'node:crypto';
import { YAML_TYPE } from '../../../core/api/routes/repositories.ts';

/** Such as `GET /api/runs/:id`. */
export async function listRoutes({ url }) {
  const { paths } = await (await fetch(`${url}/api/openapi.json`)).json();
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((it) => `${it.toUpperCase()} ${path.replace(/{(\w+)}/g, ':$1')}`),
  );
}

/** By the folder that a parameter stands in. Each is the largest of its kind. */
function parametersOf({ repository, runs, longest, regressions }) {
  return {
    repositories: repository,
    runs: runs.findLast(({ trigger }) => trigger === 'nightly').id,
    jobs: longest.id,
    logs: longest.attemptId,
    targets: longest.machine.target,
    regressions: regressions.at(-1),
    bisections: regressions[0],
  };
}

/** Any other GET is sent bare, and any other write is left to the commands and their agents. */
function requestsOf({ cases }) {
  const name = cases.at(-1);
  const year = { query: { nights: 365 } };
  const history = 'GET /api/repositories/:name/history';
  return {
    'GET /api/jobs/:id/case': { query: { name } },
    'GET /api/jobs/:id/logs/:attempt/find': { query: { text: 'in no log' } },
    [`${history}/case`]: { query: { name, nights: 365 } },
    [`${history}/cases`]: { query: { q: 'q4_K n=1' } },
    [`${history}/health`]: year,
    [`${history}/measures`]: year,
    [`${history}/flaky`]: year,
    [`${history}/support`]: year,
    'POST /api/regressions/:id/acknowledge': { body: { note: 'Known' } },
    'POST /api/bisections/:id/cancel': {},
    'PUT /api/repositories/:name/config': { type: YAML_TYPE, body: 'targets: {}' },
    'GET /api/repositories/:name/config': {},
    'DELETE /api/repositories/:name/config': {},
    'DELETE /api/session': {},
  };
}

/** As a client sees them, to the last byte. A route that refuses its request gets no figure. */
export async function timeRoutes({ lab, generated, repeat }) {
  const parameters = parametersOf(generated);
  const requests = requestsOf(generated);
  const reads = (await listRoutes(lab)).filter((route) => route.startsWith('GET'));
  const times = {};
  for (const route of new Set([...Object.keys(requests), ...reads])) {
    const [method, pattern] = route.split(' ');
    const path = pattern.replace(/(\w+)\/:\w+/g, (whole, folder) =>
      folder in parameters ? `${folder}/${encodeURIComponent(parameters[folder])}` : whole,
    );
    // A generated job has no source.
    if (path.includes('/:') || path.endsWith('/source')) continue;
    const ms = await repeat(() => timeRequest(lab, { method, path, ...requests[route] }));
    if (Number.isFinite(ms)) times[route] = ms;
  }
  return times;
}

async function timeRequest({ url, adminToken }, { method, path, query, body, type }) {
  const began = performance.now();
  const response = await fetch(`${url}${path}?${new URLSearchParams(query)}`, {
    method,
    redirect: 'manual',
    headers: {
      authorization: `Bearer ${adminToken}`,
      'idempotency-key': randomUUID(),
      ...(body && { 'content-type': type ?? 'application/json' }),
    },
    body: type ? body : JSON.stringify(body),
  });
  // A stream of events has no end.
  if (response.headers.get('content-type')?.includes('event-stream')) await response.body.cancel();
  else await response.arrayBuffer();
  return response.ok ? performance.now() - began : Number.POSITIVE_INFINITY;
}

/** The lab's own means, for the routes that only the commands and their agents have called. */
export async function meansOfRoutes({ url, adminToken }, except) {
  const headers = { authorization: `Bearer ${adminToken}` };
  const text = await (await fetch(`${url}/metrics`, { headers })).text();
  const read = (part, route) =>
    Number.parseFloat(text.split(`vklab_http_reply_seconds_${part}{route="${route}"} `)[1]);
  const served = [...text.matchAll(/^vklab_http_replies_total{route="(.+ \/.*)",status="2xx"}/gm)];
  return Object.fromEntries(
    served
      .map(([, route]) => route)
      .filter((route) => route.includes(' /api/') && !(route in except))
      .map((route) => [`${route} (mean)`, (1000 * read('sum', route)) / read('count', route)]),
  );
}
