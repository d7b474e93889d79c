import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import which from 'which';
import { EDITS } from '../../support/mini-ggml.ts';
import { createTestLab, expectPlantedBug, reportOf, urlOf } from '../lab/test-lab.ts';

const { folder, repo, launch, start } = await createTestLab();
const VKLAB_TOKEN = 'admin-token-of-this-test-lab';
const VKLAB_JOIN_TOKEN = 'join-token-of-this-test-lab';
const url = await urlOf(launch('lab', ['serve', '--port', '0'], { VKLAB_TOKEN, VKLAB_JOIN_TOKEN }));

const AS_ADMIN = { VKLAB_URL: url, VKLAB_TOKEN };
const client = (...args) => start('client', args, AS_ADMIN);
const judge = (head, code, ...flags) =>
  reportOf(client('run', '--head', head, '--json', ...flags), code);

async function ask(path) {
  const headers = { authorization: `Bearer ${VKLAB_TOKEN}` };
  return (await fetch(`${url}/api/${path}`, { headers })).text();
}
const builds = async () => JSON.parse(await ask('builds')).builds.toReversed();
const logOf = (run) => ask(`jobs/${run.jobs[0].id}/log`);

async function attemptsOf(run) {
  const { jobs } = JSON.parse(await ask(`runs/${run.id}/summary`));
  return jobs[0].timeline.map(({ agent, ending }) => `${agent} ${ending}`);
}

/** A machine with no compiler, CMake or git, and no probe or layer. */
async function bareMachine() {
  const PATH = join(folder, 'bare-bin');
  await mkdir(PATH);
  for (const name of 'bash sh cat flock ldd bwrap choom prlimit cp rm chmod'.split(' ')) {
    await symlink(await which(name), join(PATH, name));
  }
  return {
    PATH,
    VKLAB_SANDBOX_READ: PATH,
    VKLAB_PROBE: undefined,
    VKLAB_LAYER: undefined,
    VKLAB_JOIN_TOKEN,
  };
}

const bare = await bareMachine();
const agent = (name, flags, env) =>
  launch(name, ['agent', '--url', url, '--name', name, ...flags], env);
const rack = agent('rack', ['--build-only'], { VKLAB_JOIN_TOKEN });
const tooEarly = await agent('board', [], bare).ending;
await rack.says(/waiting for tasks/);
await launch('client', ['builders', 'approve', 'rack'], AS_ADMIN).ending;
await rack.says(/shared the probe and the layer/);
await agent('board', [], bare).says(/waiting for tasks/);

test('a machine with no compiler is told when the lab has no probe for it', () => {
  expect(tooEarly.stderr).toMatch(/Could not build the probe.*The lab has no probe for linux-/s);
  expect(tooEarly.exitCode).toBe(3);
});

test('a builder with no GPU builds each tree once for a machine with no compiler', async () => {
  const runs = await Promise.all([judge('planted', 1), judge('planted', 1)]);
  for (const run of runs) expectPlantedBug(run);
  expect(runs.map(({ jobs }) => jobs[0].attempts)).toEqual([1, 1]);
  const attempts = (await Promise.all(runs.map(attemptsOf))).flat();
  expect(attempts.sort()).toEqual(['board completed', 'board completed', 'rack built']);
  const stored = {
    builder: 'rack',
    state: 'stored',
    cpu: expect.stringMatching(/^(x86-64|armv8)/),
  };
  expect(await builds()).toMatchObject([stored, stored]);
  expect(existsSync(join(folder, 'board/agent/sources'))).toBe(false);
});

test("a head that does not build is red, with the builder's error", async () => {
  await repo.branch('broken', EDITS.shaderError);
  const [{ result }] = (await judge('broken', 1)).jobs;
  expect(result.reason).toBe('Head does not build.');
  expect(result.builds.head.failure.lines.join()).toContain('undeclared_factor');
});

test('an untrusted build serves no trusted run, and a corrupt bundle is built again', async () => {
  const { agents } = JSON.parse(await ask('agents'));
  expect(agents.map(({ untrustedWork }) => untrustedWork)).toEqual(['sandboxed', 'sandboxed']);
  const { tree } = await repo.branch('fork', EDITS.harmless);
  const fork = await judge('fork', 0, '--untrusted');
  expect(await logOf(fork)).toContain('this job is untrusted, and runs sandboxed');
  for (const machine of ['rack', 'board']) expect(await treesKeptBy(machine)).not.toContain(tree);

  const [base] = await builds();
  await writeFile(join(folder, 'lab/bundles', base.archive.sha256), 'bit rot');
  await rm(join(folder, 'board/agent/bundles'), { recursive: true });
  const trusted = await judge('fork', 0);
  const ofFork = (await builds()).filter((build) => build.tree === tree);
  expect(ofFork.map(({ trust }) => trust)).toEqual(['untrusted', 'trusted']);
  expect(await attemptsOf(trusted)).toEqual([
    'rack built',
    'board fault',
    'rack built',
    'board completed',
  ]);
  expect(await logOf(trusted)).toContain("The bundle that rack built can't be used: it is corrupt");
});

async function treesKeptBy(machine) {
  const own = join(folder, machine, 'agent');
  const manifests = (await readdir(own, { recursive: true })).filter((it) =>
    it.endsWith('bundle.json'),
  );
  return Promise.all(
    manifests.map(async (it) => JSON.parse(await readFile(join(own, it), 'utf8')).tree),
  );
}
