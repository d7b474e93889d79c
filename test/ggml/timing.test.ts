import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { git } from '../support/git.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { SHADERS, slowDownArgmax } from './edits.ts';

test('a shader that is slowed on purpose is slower, and its neighbours are not', async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const checkout = join(await scratchFolder(), 'mine');
  await git(join(checkout, '..'), 'clone', '--quiet', sample.repo, 'mine');
  await git(checkout, 'checkout', '--quiet', sample.base);
  const shader = join(checkout, SHADERS, 'argmax.comp');
  await writeFile(shader, slowDownArgmax(await readFile(shader, 'utf8')));

  // The smallest cases: on a software device the others take many seconds a sample.
  const smallest = String.raw`\[32,10,|\[65,1,1,1\],dim=[12],`;
  const { stdout, stderr, exitCode } = await vklab([
    ...['start', '--json', '--repo', checkout, '--base', sample.base],
    ...[
      '--suite',
      'timing',
      '-o',
      'ARGMAX,TIMESTEP_EMBEDDING',
      '-p',
      smallest,
      '--fail-over',
      '25',
    ],
  ]);

  expect(exitCode, String(stderr)).toBe(1);
  const { timings } = JSON.parse(String(stdout)).jobs[0].result;
  expect(timings.filter(({ ratio }) => ratio !== null)).toHaveLength(3);
  expect(timings.filter(({ result }) => result === 'slower')).toMatchObject([
    { name: expect.stringMatching(/^ARGMAX\(/) },
  ]);
});
