import { cp, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { NO_DRIVER } from '../../support/lavapipe.ts';
import { MINI_CASES } from '../../support/mini-ggml.ts';
import { createTestLab, expectRefusal, urlOf } from '../lab/test-lab.ts';

const { folder, repo, launch, start } = await createTestLab();
const ON_LAVAPIPE = ['--env', 'GGML_VK_VISIBLE_DEVICES=0'];

async function save(name, command) {
  const { stdout } = await command.ending;
  const file = join(folder, name);
  await writeFile(file, stdout);
  return { file, ...JSON.parse(stdout) };
}

async function outcomeOf(command) {
  const { exitCode, stdout, stderr } = await command.ending;
  expect(stdout, stderr).not.toBe('');
  return { exitCode, ...JSON.parse(stdout) };
}

// Of all that shapes a result, this variable is what the lab's machine has and the others lack.
const url = await urlOf(launch('lab', ['up', '--port', '0'], { GGML_ONLY_IN_THE_LAB: '1' }));
const token = await readFile(join(folder, 'lab', 'tokens', 'admin'), 'utf8');
const run = await save('run.json', launch('lab', ['run', '--head', 'planted', '--json']));
const [job] = run.jobs;

async function bundleOf(tree) {
  const bundles = join(folder, 'lab', 'agent', 'bundles');
  for (const name of await readdir(bundles)) {
    const manifest = JSON.parse(await readFile(join(bundles, name, 'bundle.json'), 'utf8'));
    if (manifest.tree === tree) return join(bundles, name, 'bin');
  }
  throw new Error(`The lab has no bundle of ${tree}.`);
}

describe("a lab's result", () => {
  const repro = (...args) => start('lab', ['repro', ...args]);

  test('is built again on another machine, where its failing cases recur', async () => {
    const elsewhere = { VKLAB_URL: url, VKLAB_TOKEN: token };
    const outcome = await outcomeOf(start('desk', ['repro', job.id, '--json'], elsewhere));
    expect(outcome).toMatchObject({
      exitCode: 1,
      reproduced: true,
      recurred: job.result.changes.map(({ name }) => name),
      result: {
        counts: { failed: MINI_CASES.scale, passed: 0 },
        builds: { base: { cached: false }, head: { cached: false } },
      },
    });
    // The machine's shader cache may have been empty for the lab alone.
    expect(outcome.differences.filter(({ key }) => key !== 'driver.shaderCache')).toEqual([
      { key: 'env.GGML_ONLY_IN_THE_LAB', recorded: '1', here: null },
    ]);
  });

  test("is found by its run's id, and told with the differences first", async () => {
    const { stdout } = await repro(run.id, '--device', 'LLVMpipe').ending;
    expect(stdout).toMatch(
      /^This environment differs.*GGML_ONLY_IN_THE_LAB.*not set.*Regression.*SCALE.*Reproduced: 6 of 6/s,
    );
  });

  test("is found in a saved file, and reuses the running agent's bundles", async () => {
    await writeFile(run.file, `\uFEFF${await readFile(run.file, 'utf8')}\r\n`);
    const { result } = await outcomeOf(repro(run.file, '--all', '--json'));
    expect(result.counts).toEqual(job.result.counts);
    expect(result.builds.head.cached).toBe(true);
  });

  test('needs a lab, a known id and a device', async () => {
    await expectRefusal(start('desk', ['repro', job.id]), 'Set VKLAB_URL');
    await expectRefusal(repro('unknown'), /no job "unknown".*no run "unknown"/);
    expect(await repro(job.id, '--device', 'radeon').ending).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/No device here matches "radeon".*llvmpipe/s),
    });
    expect((await start('lab', ['repro', job.id], NO_DRIVER).ending).exitCode).toBe(3);
  });
});

describe('a saved result that needs no lab', () => {
  const vklab = (...args) => start('desk', args);

  test('of compare recurs', async () => {
    const sides = [await bundleOf(run.base.tree), await bundleOf(run.head.tree)];
    const { file } = await save(
      'compare.json',
      vklab('compare', ...sides, ...ON_LAVAPIPE, '--json'),
    );
    expect(await outcomeOf(vklab('repro', file, '--json'))).toMatchObject({
      exitCode: 1,
      reproduced: true,
      result: { verdict: 'regression', counts: { passed: 0 } },
    });
  });

  test('of ops does not, once the binary is mended', async () => {
    const bin = join(folder, 'bin');
    const copying = { recursive: true, verbatimSymlinks: true };
    await cp(await bundleOf(run.head.tree), bin, copying);
    const { file } = await save('ops.json', vklab('ops', bin, ...ON_LAVAPIPE, '--json'));
    const library = 'libggml-vulkan.so.0.1.0';
    await cp(join(await bundleOf(run.base.tree), library), join(bin, library));

    const { exitCode, stdout } = await vklab('repro', file).ending;
    expect(stdout).toMatch(/Pass.*Not reproduced: 0 of 6 recorded failures recurred.*--all/s);
    expect(exitCode).toBe(0);
  });

  test('must be one', async () => {
    await writeFile(join(folder, 'other.json'), '{ "verdict": "pass" }');
    await expectRefusal(vklab('repro', join(folder, 'other.json')), 'is not the --json output');
    await expectRefusal(vklab('repro', 'missing.json'), 'Cannot read missing.json');
    await expectRefusal(vklab('repro', join(repo.folder, 'CMakeLists.txt')), 'Cannot read');
  });
});
