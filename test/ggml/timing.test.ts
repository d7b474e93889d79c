import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { git } from '../support/git.ts';
import { sampleProgram } from '../support/sample-programs.ts';
import { freshDatabase } from '../support/services.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { SHADERS, slowDownArgmax } from './edits.ts';

const TEST_CASE = 'SCALE(type=f32,ne=[10,10,10,10],scale=2.000000,bias=0.000000,inplace=0,v=0)';
const SHAPE = 'ARGMAX(ne=[40,7])';

test('a shader that is slowed on purpose is slower, and its neighbours are not', async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const checkout = join(await scratchFolder(), 'mine');
  await git(join(checkout, '..'), 'clone', '--quiet', sample.repo, 'mine');
  await git(checkout, 'checkout', '--quiet', sample.base);
  const shader = join(checkout, SHADERS, 'argmax.comp');
  await writeFile(shader, slowDownArgmax(await readFile(shader, 'utf8')));

  // The smallest perf cases, and a shape that no list has.
  const smallest = String.raw`\[32,10,|\[65,1,1,1\],dim=[12],`;
  const ops = `ARGMAX,TIMESTEP_EMBEDDING,${SHAPE}`;
  const args = [
    ...['start', '--json', '--repo', checkout, '--base', sample.base, '--budget', '75'],
    ...['--suite', 'timing', '-o', ops, '-p', smallest, '--fail-over', '25'],
  ];
  // Another test's lab may have enrolled this machine with another driver.
  const env = { DATABASE_URL: await freshDatabase() };
  const { stdout, stderr, exitCode } = await vklab(args, { env });

  expect(exitCode, String(stderr)).toBe(1);
  const { timings } = JSON.parse(String(stdout)).jobs[0].result;
  const timed = timings.filter(({ ratio }) => ratio !== null);
  const slowed = { result: 'slower', method: 'resident', traceChanged: true };
  const spared = { result: expect.not.stringMatching('slower'), traceChanged: false };
  expect(timed).toMatchObject([
    { name: SHAPE, ...slowed },
    { name: expect.stringMatching(/^ARGMAX\(/), ...slowed },
    spared,
    spared,
  ]);
});

test("a change in the host's cost shows, also in an op that has only test cases", async () => {
  const program = await sampleProgram('base');
  const { stdout, stderr } = await vklab([
    ...['compare', program, program, '--suite', 'timing', '--json', '-o', TEST_CASE],
    ...['--env', 'GGML_VK_VISIBLE_DEVICES=0', '--env', 'GGML_VK_DISABLE_COOPMAT=1'],
    // It prints a line for every node, and asks nothing else of the GPU.
    ...['--head-env', 'GGML_VK_SYNC_LOGGER=1'],
  ]);
  expect(JSON.parse(String(stdout)).timings, String(stderr)).toMatchObject([
    { result: 'slower', method: 'resident' },
  ]);
});
