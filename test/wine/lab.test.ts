import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { installation } from '../../cli/installation.ts';
import { createTestLab, expectPlantedBug, PATIENCE, reportOf } from '../e2e/lab/test-lab.ts';
import { startLab } from '../orchestrator/test-lab.ts';
import { EDITS } from '../support/mini-ggml.ts';
import { onWindows, PLACES } from './places.ts';
import { NODE, runOnWindows, startOnWindows, userFolder } from './wine.ts';

const { repo, start } = await createTestLab();

test("the agent's one file, with no compiler, judges what Linux has built for it", async () => {
  const regex = await readFile(new URL('programs/posix/regex.h', import.meta.url), 'utf8');
  await repo.commit({ 'include/regex.h': regex });
  await repo.branch('broken', EDITS.breakScale);
  const { url, adminToken, joinToken } = (await startLab()).server;
  const client = (...args) => start('client', args, { VKLAB_URL: url, VKLAB_TOKEN: adminToken });
  const builder = ['agent', '--url', url, '--name', 'rack', '--build-only'];
  const rack = start('rack', [...builder, '--build-for', 'win32-x64'], {
    VKLAB_JOIN_TOKEN: joinToken,
  });
  await rack.says(/waiting for tasks/);
  await client('builders', 'approve', 'rack').ending;
  await rack.says(/win32-x64.*shared the probe and the layer/);

  const VKLAB_DATA_DIR = onWindows(join(await userFolder(), 'data'));
  const node = [NODE, '--require', onWindows(PLACES.noKeepAlive)];
  const command = [...node, onWindows(installation.agentFile), 'agent', '--url', url];
  const agent = await startOnWindows(command, { VKLAB_DATA_DIR, VKLAB_JOIN_TOKEN: joinToken });
  await vi.waitFor(async () => expect(await agent.stderr()).toContain('waiting for'), PATIENCE);

  const run = await reportOf(client('run', '--base', 'main', '--head', 'broken', '--json'), 1);
  expectPlantedBug(run);
  expect(run.jobs[0].result.environments.head).toMatchObject({
    'host.os': 'win32',
    'host.release': expect.stringContaining('Windows 10'),
  });

  const second = await runOnWindows(command, { VKLAB_DATA_DIR });
  expect(second.stderr).toContain(`Another agent is already using ${VKLAB_DATA_DIR}\\agent.`);
  expect(second.exitCode).toBe(2);
});
