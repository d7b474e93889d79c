import { readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { reuseBundle } from '../../agent/bundles/bundle.ts';
import { dataFolder } from '../../cli/installation.ts';
import { agentFolder } from '../../cli/machine/folders.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { SHADER } from '../../cli/sample/shader-edits.ts';
import { runSchema } from '../../core/protocol/run.ts';
import { fingerprint, git } from '../support/git.ts';
import { NO_DRIVER } from '../support/lavapipe.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

// The first of these builds ggml, unless the data folder has that build already.

async function start(args: string[], exitCode: number, cwd?: string) {
  const ending = await vklab(['start', '--json', ...args], { cwd });
  expect(ending.exitCode, `${ending.stderr}\n${ending.stdout}`).toBe(exitCode);
  const run = runSchema.parse(JSON.parse(String(ending.stdout)));
  const results = run.jobs.map(({ result }) => result);
  expect(results).not.toEqual([]);
  return { run, results };
}

/** The sample of unaffected cases is drawn anew each time, and lavapipe gets some cases wrong. */
const ofTheChange = (changes) => changes.filter(({ change }) => change !== 'pre-existing');

async function programOf(tree: string) {
  const bundles = join(agentFolder(process.env), 'bundles');
  for (const name of await readdir(bundles)) {
    const bundle = await reuseBundle(join(bundles, name));
    if (bundle?.tree === tree) return join(bundle.bin, 'test-backend-ops');
  }
  throw new Error(`The agent has no bundle of ${tree}.`);
}

test("the planted bug is found in SCALE, and base's and head's bundles run different code", async () => {
  const { run, results } = await start([], 0);
  expect(run.verdict).toBe('regression');
  for (const { changes, leftOut, impact } of results) {
    const kinds = new Set(
      ofTheChange(changes).map(({ name, change }) => `${name.split('(')[0]} ${change}`),
    );
    // The others are graphs that hold a SCALE.
    const broken = ['SCALE', 'SOFTCAP', 'TOPK_MOE'].map((op) => `${op} regressed`);
    expect([...kinds]).toEqual(expect.arrayContaining(broken));
    expect(impact.ops.map(({ op }) => `${op} regressed`)).toEqual(
      expect.arrayContaining([...kinds]),
    );
    expect(Math.max(...leftOut.map(({ cases }) => cases))).toBeGreaterThan(1000);
  }

  // Both were built in one folder. Were its libraries still loaded, the two would agree.
  const scale = async (tree: string) => {
    const env = { GGML_VK_VISIBLE_DEVICES: '0' };
    const args = ['test', '-b', 'Vulkan0', '-o', 'SCALE'];
    return execa(await programOf(tree), args, { env, reject: false });
  };
  expect(await scale(run.base.tree)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/([1-9]\d*)\/\1 tests passed/),
  });
  expect(await scale(run.head.tree)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('[SCALE] ERR'),
  });
});

test('the harmless edit passes, with its cases counted', async () => {
  const { run, results } = await start(['--harmless'], 0);
  expect(run.verdict).toBe('pass');
  expect(run.head.tree).not.toBe(run.base.tree);
  for (const { counts, changes } of results) {
    expect(counts.passed).toBeGreaterThan(0);
    expect(ofTheChange(changes)).toEqual([]);
  }
});

test("a shader that doesn't compile in the user's checkout is a regression with glslc's error", async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const scratch = await scratchFolder();
  // A clone has its origin's name, and so shares its build.
  await git(scratch, 'clone', '--quiet', sample.repo, 'mine');
  const shader = join(scratch, 'mine', SHADER);
  const text = await readFile(shader, 'utf8');
  await writeFile(shader, `${text}\nfloat broken() { return undeclared_name; }\n`);
  const before = await fingerprint(scratch);

  const { run, results } = await start(['--repo', '.', '--suite', 'ops'], 1, dirname(shader));

  expect(run.verdict).toBe('regression');
  expect(results[0].builds.head.failure.lines.join('\n')).toMatch(/scale\.comp.*undeclared_name/);
  expect(await fingerprint(scratch)).toEqual(before);
});

test.each([
  ['the driver is hidden', NO_DRIVER],
  ['ggml finds no Vulkan device', { GGML_DISABLE_VULKAN: '1' }],
])('nothing is judged when %s', async (_, variables) => {
  const flags = Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]);
  const { run, results } = await start(flags, 3);
  expect(run.verdict).toBe('unjudged');
  expect(results[0].counts.passed).toBe(0);
});
