import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { parseConfig } from '../../../core/config/config.ts';
import { GEFORCE } from '../../support/fleet.ts';
import { writeFiles } from '../../support/git.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';
import { startGithubLab } from './github-lab.ts';

test('the example requires no target that a fork cannot run on', async () => {
  const { targets } = parseConfig(await readFile('examples/llama.cpp/vklab.yml', 'utf8'));
  const systems = targets.filter(({ required }) => required).map(({ device }) => device.os);
  expect(new Set(systems)).toEqual(new Set(['linux']));
});

test('`config check` names the required targets that can have no sandbox', async () => {
  const cwd = await scratchFolder();
  const config = `targets:
  mac: { device: { os: macos } }
  windows: { device: { os: windows }, required: false }
  linux: { device: { os: linux } }`;
  await writeFiles(cwd, { 'vklab.yml': config });
  const { exitCode, stderr } = await vklab(['config', 'check'], { cwd });
  expect(exitCode).toBe(0);
  expect(stderr).toMatch(/^Target mac is required, and only Linux has a sandbox[^\n]*$/);
});

test("a fork's check says at once which required target no machine will run it on", async () => {
  const config = '{ targets: { nvidia: {} }, trust: { approval: never } }';
  const world = await startGithubLab({ config });
  await world.lab.enrol([GEFORCE]);
  const pull = await world.open({ by: 'stranger' });
  const summary = expect.stringMatching(/Target nvidia is required.*untrusted.*`required: false`/);
  await world.check(pull.head.sha, { status: 'queued', output: { summary } });
});
