import { expect, test } from 'vitest';
import { eventually } from '../../orchestrator/test-lab.ts';
import { generateLab, PATIENCE } from '../../support/generated-lab/lab.ts';
import { signedIn, visitorOf } from '../../support/visitor.ts';
import { startLabWithPeople } from './people.ts';

const REPOSITORY = 'org/ggml';

/** What a person who signed in with GitHub can't read, whatever their role. */
const FOR_TOKENS =
  /^\/metrics$|^\/api\/(agents$|tokens$|github|leases|native)|\/(source|trees|commits|config)$/;
/** The ways in and out, which go by a secret of their own and not by who calls. */
const DOORS = /^\/(api\/session$|api\/github\/webhook|auth\/|github\/)/;
/** It is the same for every lab, and names ops as the secrets do. */
const OWN_CODE = /\.mjs$/;
/** An agent's work and the objects that a run is made of are no one's actions. */
const NO_ACTIONS = /^\/api\/(leases|checks|native)|\/packs$/;

/** Every route of the OpenAPI document, with the ids of things that exist in its path. */
async function routesOf(lab, { longest, regressions, failingCases }) {
  const { body: openApi } = await lab.call('GET /api/openapi.json');
  const ids = {
    runs: longest.runId,
    jobs: longest.id,
    regressions: regressions[0],
    bisections: regressions[0],
  };
  const values = {
    name: encodeURIComponent(REPOSITORY),
    attempt: longest.attemptId,
    target: 'rtx-3060',
  };
  const query = `?${new URLSearchParams({ name: failingCases[0], text: 'ADD' })}`;
  return Object.entries(openApi.paths)
    .filter(([path]) => !DOORS.test(path) && path !== '/api/events')
    .flatMap(([path, methods]) => {
      const known = { id: ids[path.split('/')[2]], ...values };
      const url = path.replace(/{(\w+)}/g, (_, key) => known[key] ?? '0'.repeat(16)) + query;
      return Object.keys(methods).map((method) => {
        return { path, reads: method === 'get', route: `${method.toUpperCase()} ${url}` };
      });
    });
}

async function statusOf(visitor, route, headers?) {
  const response = await visitor.fetch(route, undefined, headers);
  await response.body?.cancel();
  return response.status;
}

const readingsAmong = (routes) =>
  routes.filter(({ reads, path }) => reads && !FOR_TOKENS.test(path));
const actionsAmong = (routes) => routes.filter(({ reads }) => !reads);

async function expectPublic(routes, { anyone, stranger, admin }) {
  for (const { route, path } of readingsAmong(routes)) {
    const expected = path === '/api/actions' ? 401 : await statusOf(admin, route);
    expect(await statusOf(anyone, route), path).toBe(expected);
  }
  for (const { route, path } of actionsAmong(routes)) {
    expect(await statusOf(anyone, route), path).toBe(401);
    expect(await statusOf(stranger, route), path).toBe(403);
  }
}

async function expectHiddenFrom(outsider, routes, secrets) {
  for (const { route, path } of routes.filter((it) => !OWN_CODE.test(it.path))) {
    const { status, text } = await outsider.call(route);
    const told = secrets.filter(
      (it) => text.includes(it) && !decodeURIComponent(route).includes(it),
    );
    expect(told, path).toEqual([]);
    if (path.includes('{')) expect([401, 403, 404], path).toContain(status);
  }
}

async function expectOpenToRoles(routes, { reader, writer, admin }) {
  for (const { route, path } of readingsAmong(routes)) {
    const expected = await statusOf(admin, route);
    expect(expected, path).toBe(path.includes('{key}') ? 404 : 200);
    expect(await statusOf(writer, route), path).toBe(expected);
    expect(await statusOf(reader, route), path).toBe(path === '/api/actions' ? 403 : expected);
  }
  for (const { route, path } of routes.filter((it) => FOR_TOKENS.test(it.path))) {
    expect(await statusOf(writer, route), path).toBe(403);
  }
}

async function expectActionsGuarded(lab, routes, { reader, admin }) {
  const recorded = async () => (await lab.sql('SELECT id FROM "Action"')).length;
  for (const { route, path } of actionsAmong(routes)) {
    expect(await statusOf(admin, route, { origin: 'http://127.0.0.1:1' }), path).toBe(403);
    const before = await recorded();
    expect(await statusOf(reader, route), path).toBe(403);
    expect((await recorded()) - before, path).toBe(NO_ACTIONS.test(path) ? 0 : 1);
  }
}

async function expectHintsScoped(lab, { anyone, reader, writer }) {
  const [outside, inside] = [await anyone.listen(), await reader.listen()];
  const [{ id }] = await lab.sql(`SELECT id FROM "Run" WHERE state = 'queued'`);
  expect((await writer.call(`POST /api/runs/${id}/cancel`)).status).toBe(200);
  // The fleet's hint comes last, so by then the other would have come too.
  expect((await writer.call('POST /api/agents/t4/devices/t4-0/drain', {})).status).toBe(204);
  for (const stream of [outside, inside]) {
    await eventually(() => expect(stream.hints).toContainEqual({ topic: 'fleet' }));
  }
  expect(inside.hints).toContainEqual({ topic: 'run', repository: REPOSITORY, runId: id });
  expect(outside.hints).toEqual([{ topic: 'fleet' }]);
}

test('no route tells of a private repository, or acts, for someone who may not', async () => {
  const world = await startLabWithPeople({ env: { VKLAB_PUBLIC_READ: 'true', ...PATIENCE } });
  const { lab, github } = world;
  const generated = await generateLab({
    ...lab.options,
    repository: REPOSITORY,
    runs: 12,
    days: 6,
  });
  const routes = await routesOf(lab, generated);
  await world.setPrivate(false);
  const [anyone, admin] = [visitorOf(lab), await signedIn(lab)];
  const stranger = await world.signIn('stranger');
  await expectPublic(routes, { anyone, stranger, admin });
  expect((await anyone.call('GET /api/runs')).body.runs).toHaveLength(12);

  github.repository.private = true;
  await world.tell('repository', { action: 'privatized', repository: github.repository });
  expect((await anyone.call('GET /api/runs')).body.runs).toEqual([]);
  await world.setPrivate(true);
  const rows = await lab.sql('SELECT id FROM "Run" UNION SELECT id FROM "Job"');
  const ids = [...rows.map(({ id }) => id), ...generated.regressions];
  for (const outsider of [anyone, stranger]) {
    await expectHiddenFrom(outsider, routes, [
      REPOSITORY,
      ...ids,
      'MUL_MAT',
      'vulkan: ',
      'passing',
    ]);
  }

  const [reader, writer] = [await world.signIn('reader'), await world.signIn('maintainer')];
  await expectOpenToRoles(routes, { reader, writer, admin });
  await expectActionsGuarded(lab, routes, { reader, admin });
  await expectHintsScoped(lab, { anyone, reader, writer });
});
