import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { agentFolder } from '../../cli/machine/folders.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { createTestLab, PATIENCE, reportOf } from '../e2e/lab/test-lab.ts';
import { startEmptyLab } from '../support/empty-lab.ts';
import { onlyLavapipe } from '../support/lavapipe.ts';
import { startSshd } from '../support/sshd.ts';
import { vklab } from '../support/vklab.ts';

const testLab = await createTestLab();

/** Whether the layer has seen a program in this home compile a pipeline, which only a case does. */
async function isComputing(home: string) {
  const paths = await readdir(home, { recursive: true }).catch(() => []);
  const recording = paths.find((path) => path.endsWith('events.jsonl'));
  const events = recording && (await readFile(join(home, recording), 'utf8').catch(() => ''));
  return Boolean(events?.includes('"compile"'));
}

const changesIn = ({ jobs }) => jobs[0].result.changes.map(({ name, change }) => [name, change]);

test('over ssh, with the connection cut mid-suite, the planted bug gets the verdict that it gets here', async () => {
  const data = dataFolder(process.env);
  const { repo, base, planted } = await prepareSample(data);
  const order = [
    '--repo',
    repo,
    '--base',
    base,
    '--head',
    planted,
    '--suite',
    'ops',
    '-o',
    'SCALE',
  ];
  // This also leaves both bundles where the agent finds them.
  const here = await vklab(['start', '--json', ...order]);
  expect(here.exitCode, String(here.stderr)).toBe(1);

  onTestFinished(() => rm(join(agentFolder(process.env), 'hosts'), { recursive: true }));
  const sshd = await startSshd(await onlyLavapipe(testLab.folder));
  const lab = await startEmptyLab(testLab);
  const agent = lab.startAgent(sshd.flags, { VKLAB_DATA_DIR: data });
  await agent.says(/waiting for tasks/);

  const run = lab.command('run', ...order);
  await expect.poll(() => isComputing(sshd.at('home')), PATIENCE).toBe(true);
  sshd.unplug();
  await agent.says(/"ending":"fault".*The device's host can't be used/);
  await expect.poll(lab.pause, PATIENCE).toBe('it closes ssh connections');
  sshd.plugIn();

  const there = await reportOf(run, 1);
  expect(there.jobs).toMatchObject([
    { attempts: 2, result: { builds: { base: { cached: true }, head: { cached: true } } } },
  ]);
  expect(changesIn(there)).toEqual(changesIn(JSON.parse(String(here.stdout))));
  expect(changesIn(there)).toContainEqual([expect.stringMatching(/^SCALE\(/), 'regressed']);
});
