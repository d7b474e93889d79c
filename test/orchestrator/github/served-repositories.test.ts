import { expect, test } from 'vitest';
import { installation } from '../../../cli/installation.ts';
import { migrate, migrationsIn } from '../../../orchestrator/store/migrations.ts';
import { startLabWithPeople } from '../../e2e/access/people.ts';
import { query, serviceVariables } from '../../support/services.ts';
import { REPOSITORY } from '../../support/strict-github.ts';
import { vklab } from '../../support/vklab.ts';
import { script } from '../scripted-judge.ts';
import { eventually } from '../test-lab.ts';
import { startGithubLab } from './github-lab.ts';

const UNNAMED = { VKLAB_GITHUB_REPOSITORIES: '' };
const CONFIG = 'ops: { budget: 7 }';

const rightsOf = async (visitor) => (await visitor.call('GET /api/session')).body.rights;
const listed = async (lab) => (await lab.call('GET /api/github/repositories')).body.repositories;

test('only a repository that an admin named gets runs and gives rights', async () => {
  const world = await startLabWithPeople({ env: UNNAMED });
  const { lab } = world;
  const env = { VKLAB_URL: lab.server.url, VKLAB_TOKEN: lab.server.adminToken };
  const pull = await world.open();
  expect(await world.runs()).toEqual([]);
  expect((await world.signIn('maintainer')).landedOn).toMatch(/has no role/);
  const advice = 'vklab github allow org/ggml';
  expect((await vklab(['github', 'list'], { env })).stdout).toContain(advice);
  expect(lab.logLines.join()).toContain(advice);
  expect(await lab.call('PUT /api/github/repositories/org%2Ftypo')).toMatchObject({
    status: 404,
    body: { message: expect.stringContaining('not installed on org/typo') },
  });

  expect(await vklab(['github', 'allow', 'Org/GGML'], { env })).toMatchObject({ exitCode: 0 });
  await world.check(pull.head.sha, { status: 'queued' });
  const maintainer = await world.signIn('maintainer');
  expect(await rightsOf(maintainer)).toMatchObject({ act: ['org/ggml'], operate: true });

  expect((await lab.call('DELETE /api/github/repositories/org%2Fggml')).status).toBe(204);
  expect(await rightsOf(maintainer)).toEqual({ read: [], act: [], operate: false });
  await world.push(pull);
  expect(await lab.sql('SELECT state FROM "Run"')).toEqual([{ state: 'cancelled' }]);
  expect(
    await lab.sql(`SELECT FROM "Event" WHERE content::text LIKE '%${pull.head.sha}%'`),
  ).toEqual([]);
});

test('a repository keeps all it has under a new name, and the next owner of its name gets nothing', async () => {
  const world = await startLabWithPeople();
  const { lab, github } = world;
  const get = (name, part) => lab.call(`GET /api/repositories/${encodeURIComponent(name)}/${part}`);
  await lab.call('PUT /api/repositories/org%2Fggml/config', CONFIG, { type: 'application/yaml' });
  const pull = await world.open();
  const [run] = await world.runs();
  await lab.sql(`INSERT INTO "KnownCase" VALUES ('org/ggml', 0, 'ADD()')`);
  const maintainer = await world.signIn('maintainer');

  github.repository.full_name = 'new/ggml2';
  await world.tell('repository', { action: 'transferred' });
  await lab.runMatching(run, { repository: 'new/ggml2' });
  await world.tell('push', { ref: 'refs/heads/late', repository: REPOSITORY });
  await (await (await lab.enrol()).lease()).complete(script('pass'));
  await eventually(async () => {
    github.advance(30);
    expect(world.checksOn(pull.head.sha)[0]).toMatchObject({ conclusion: 'success' });
  });
  expect(await rightsOf(maintainer)).toMatchObject({ act: ['new/ggml2'] });
  expect(await lab.sql('SELECT "repositoryName" FROM "KnownCase"')).toEqual([
    { repositoryName: 'new/ggml2' },
  ]);
  for (const name of ['org/ggml', 'new/ggml2']) {
    expect((await get(name, 'config')).body).toBe(CONFIG);
    expect((await get(name, 'trees')).body.trees).toContain(run.head.tree);
    expect((await lab.call(`GET /api/runs?repository=${name}`)).body.runs).toHaveLength(1);
  }
  expect((await lab.call('GET /api/repositories')).body.repositories).toMatchObject([
    { name: 'new/ggml2', formerNames: ['org/ggml'] },
  ]);
  expect(await lab.submit()).toMatchObject({ repository: 'new/ggml2' });

  github.others.push({ ...REPOSITORY, id: 2002 });
  expect(await listed(lab)).toMatchObject([
    { name: 'new/ggml2', served: true },
    { name: 'org/ggml', served: false },
  ]);
  expect((await get('org/ggml', 'config')).status).toBe(404);
  expect((await get('org/ggml', 'commits')).body.commits).toEqual([]);
  expect((await get('new/ggml2', 'commits')).body.commits).toContain(pull.head.sha);
});

test('a repository that is deleted and made anew is set aside, and breaks no sign-in', async () => {
  const world = await startLabWithPeople({ env: { VKLAB_PUBLIC_READ: 'true' } });
  const { lab, github } = world;
  await world.open();
  const [run] = await world.runs();
  const message = 'Resource not accessible by integration';
  github.faults.push({ on: /permission/, status: 403, message });
  const maintainer = await world.signIn('maintainer');
  expect(maintainer.landedOn).toBe('/');
  expect(await rightsOf(maintainer)).toEqual({ read: [], act: [], operate: false });

  github.repository.id = 2002;
  await world.open();
  const aside = expect.stringMatching(/^org\/ggml\.former-/);
  await lab.runMatching(run, { repository: aside });
  expect(await listed(lab)).toMatchObject([
    { name: 'org/ggml', installed: true, served: false },
    { name: aside, installed: false, served: false },
  ]);
  expect(await lab.sql('SELECT FROM "Run"')).toHaveLength(1);
});

test('after an upgrade a repository keeps its data, waits to be named, and gets its id', async () => {
  const services = await serviceVariables('postgres');
  const url = services.DATABASE_URL;
  const all = await migrationsIn(installation.migrations);
  const released = all.filter((name) => name <= '20261229112053_share_files');
  await migrate(url, installation.migrations, released);
  await query(
    url,
    `INSERT INTO "Installation" (id) VALUES (7);
    INSERT INTO "Repository" (name, config) VALUES ('org/ggml', '${CONFIG}');
    INSERT INTO "GithubRepository" (name, "installationId", "defaultBranch", "polledUntil")
    VALUES ('org/ggml', 7, 'main', now())`,
  );
  const { lab, github } = await startGithubLab({ env: { ...services, ...UNNAMED } });
  expect(await listed(lab)).toMatchObject([{ name: 'org/ggml', installed: true, served: false }]);
  github.repository.full_name = 'org/renamed';
  expect((await lab.call('PUT /api/github/repositories/org%2Frenamed')).status).toBe(200);
  expect((await lab.call('GET /api/repositories/org%2Frenamed/config')).body).toBe(CONFIG);
});
