import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { NO_DRIVER } from '../../support/lavapipe.ts';
import { miniGgmlGate } from '../../support/mini-ggml.ts';
import { scratchFolder } from '../../support/vklab.ts';
import { createTestLab, expectPlantedBug, processesOf, reportOf, urlOf } from './test-lab.ts';

const { folder, start } = await createTestLab();
const data = join(folder, 'lab');
const PLANTED = ['run', '--head', 'planted', '--json'];

/** Judges the planted bug, and waits until its test program is in mid-run. */
async function hold() {
  const gate = miniGgmlGate(await scratchFolder());
  const run = start('lab', [...PLANTED, '--env', `MINI_GGML_GATE=${gate.env.MINI_GGML_GATE}`]);
  await gate.reached();
  return { gate, run };
}

test('runs with no lab each start their own, in turn, and leave no process', async () => {
  const { gate, run: first } = await hold();
  const second = start('lab', ['run', '--base', 'main', '--head', 'main', '--json']);
  await second.says(/Waiting for the other vklab/);
  await gate.open();

  expectPlantedBug(await reportOf(first, 1));
  expect(await reportOf(second, 0)).toMatchObject({ verdict: 'pass' });
  expect(await processesOf(data)).toEqual([]);
});

test("a run's own lab answers a second terminal, and its runs can be read after it", async () => {
  const { run } = await hold();
  const [, id] = await run.says(/Run \S+(\w{8}):/);
  const following = start('lab', ['log', id, '--follow']);
  await start('lab', ['cancel', id]).ending;
  const cancelled = await reportOf(run, 3);

  expect(await following.ending).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('test-backend-ops'),
  });
  expect(await reportOf(start('lab', ['show', '--json']), 3)).toEqual(cancelled);
  expect(await processesOf(data)).toEqual([]);
});

test('a run that was killed with its lab does not hold up the next', async () => {
  // Its gate never opens, so the next run would wait for ever if this one were taken up again.
  const { run } = await hold();
  await run.stop('SIGKILL');

  expectPlantedBug(await reportOf(start('lab', PLANTED), 1));
  expect(await processesOf(data)).toEqual([]);
});

test('a run outlives the agent of `vklab up`, and then the whole lab', async () => {
  const up = start('lab', ['up', '--port', '0']);
  await urlOf(up);
  const { gate, run } = await hold();

  const agent = (await processesOf(data)).find(({ command }) => command.includes(' agent --url'));
  process.kill(Number(agent?.pid), 'SIGKILL');
  await gate.reached(2);
  await up.stop('SIGKILL');
  await urlOf(start('lab', ['up', '--port', '0']));
  await gate.open();

  expectPlantedBug(await reportOf(run, 1));
});

test("an agent that cannot start says why, and the lab's parts are stopped", async () => {
  const { exitCode, stderr } = await start('lab', PLANTED, NO_DRIVER).ending;
  expect(stderr).toMatch(/vklab: The lab's agent ended.*Vulkan/);
  expect(exitCode).toBe(3);
  expect(await processesOf(data)).toEqual([]);
});

test("a run in another lab loads none of the server's libraries", async () => {
  const scratch = await scratchFolder();
  const hooks = `
    import { appendFileSync } from 'node:fs';
    export async function load(url, context, next) {
      const module = await next(url, context);
      appendFileSync(new URL('loaded', import.meta.url), module.source ?? '');
      return module;
    }`;
  const register = "(await import('node:module')).register('./hooks.mjs', import.meta.url);";
  await writeFile(join(scratch, 'hooks.mjs'), hooks);
  await writeFile(join(scratch, 'register.mjs'), register);
  await urlOf(start('lab', ['up', '--port', '0']));

  const NODE_OPTIONS = `--import=${pathToFileURL(join(scratch, 'register.mjs'))}`;
  expectPlantedBug(await reportOf(start('lab', PLANTED, { NODE_OPTIONS }), 1));

  // The bundler names each CommonJS file that it has taken in by its path.
  const code = await readFile(join(scratch, 'loaded'), 'utf8');
  const packages = new Set(code.match(/(?<="node_modules\/)[^/]+/g));
  expect(packages).toContain('commander');
  expect(['fastify', '@prisma', 'bullmq', 'pg'].filter((name) => packages.has(name))).toEqual([]);
});

test('a lab serves on without its revoked agent, which stays out until it is let in', async () => {
  const up = (...flags) => start('revoking', ['up', '--port', '0', ...flags]);
  const client = async (...args) => (await start('revoking', args).ending).stdout;
  const agents = async () => JSON.parse(await client('devices', '--lab', '--json')).agents;
  async function agentsAfterRestart(...flags) {
    const lab = up(...flags);
    await urlOf(lab);
    const listed = await agents();
    expect(await lab.stop()).toMatchObject({ exitCode: 0 });
    return listed;
  }

  const lab = up();
  await urlOf(lab);
  const [{ id, name }] = await agents();
  await client('drain', id);
  await client('token', 'revoke', id);
  await lab.says(/agent is revoked.*serves on/);
  expect(await agents()).toEqual([]);
  await lab.stop();

  expect(await agentsAfterRestart()).toEqual([]);
  const readmitted = [{ name, devices: [{ drain: { by: 'admin' } }] }];
  expect(await agentsAfterRestart('--enrol')).toMatchObject(readmitted);
  expect(await agentsAfterRestart()).toMatchObject(readmitted);
});
