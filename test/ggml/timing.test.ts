import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/setup/sample.ts';
import { git } from '../support/git.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

const STORE = 'data_d[row] =';

/** Xorshift never reaches zero, which no compiler knows. */
const SLOW_STORE = `uint s = row + 1;
            for (uint k = 0; k < 6000; ++k) { s ^= s << 13; s ^= s >> 17; s ^= s << 5; }
            data_d[row + uint(s == 0)] =`;

test('a shader that is slowed on purpose is slower, and its neighbours are not', async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const checkout = join(await scratchFolder(), 'mine');
  await git(join(checkout, '..'), 'clone', '--quiet', sample.repo, 'mine');
  await git(checkout, 'checkout', '--quiet', sample.base);
  const shader = join(checkout, 'src', 'ggml-vulkan', 'vulkan-shaders', 'argmax.comp');
  const source = await readFile(shader, 'utf8');
  expect(source).toContain(STORE);
  await writeFile(shader, source.replace(STORE, SLOW_STORE));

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
