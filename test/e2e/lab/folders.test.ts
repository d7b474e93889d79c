import { cp, mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { miniGgmlGate } from '../../support/mini-ggml.ts';
import { createTestLab, expectPlantedBug, reportOf } from './test-lab.ts';

const { folder, repo, start } = await createTestLab();

const ODD = ' (x86) \'a\' "b" `c`;d:e,$HOME#%s&[*]\\é数\n.';
const [data, temporary, checkout] = ['data', 'tmp', 'checkout'].map((name) => name + ODD);
await mkdir(join(folder, temporary));
await cp(repo.folder, join(folder, checkout), { recursive: true });

const PLANTED = ['run', '--repo', join(folder, checkout), '--head', 'planted', '--json'];
const env = { TMPDIR: join(folder, temporary), LD_LIBRARY_PATH: '/usr/lib' };

test('any character may be in a path, and the next run removes what a killed one left', async () => {
  const gate = miniGgmlGate(folder);
  const held = ['--env', `MINI_GGML_GATE=${gate.env.MINI_GGML_GATE}`];
  const killed = start(data, [...PLANTED, ...held], env);
  const ended = killed.ending.then(({ stdout, stderr }) => stdout + stderr);
  expect(await Promise.race([gate.reached(), ended])).toEqual([expect.any(Number)]);
  await killed.stop('SIGKILL');
  expect(await readdir(env.TMPDIR)).not.toEqual([]);

  expectPlantedBug(await reportOf(start(data, PLANTED, env), 1));
  expect(await readdir(env.TMPDIR)).toEqual([]);
});

test('the same paths serve an untrusted build', async () => {
  await repo.branch('fork', { 'README.md': 'A fork.\n' }, 'planted');
  await repo.git('push', '--quiet', join(folder, checkout), 'fork');
  const args = [...PLANTED, '--head', 'fork', '--untrusted'];
  expectPlantedBug(await reportOf(start(data, args, env), 1));
});
