import { readFile, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { writeFiles } from '../support/git.ts';
import { scriptedProgram } from '../support/programs.ts';
import { casesOf } from '../support/script.js';
import { scratchFolder } from '../support/vklab.ts';

const action = parse(await readFile('action.yml', 'utf8'));

/** A checkout with nothing left to install or build, so that this one is not touched. */
async function builtCheckout() {
  const root = await scratchFolder();
  await writeFiles(root, {
    'package.json': await readFile('package.json'),
    'package-lock.json': '{"packages": {}}',
    'node_modules/.package-lock.json': '{"packages": {}}',
    'scripts/bootstrap.js': await readFile('scripts/bootstrap.js'),
    'scripts/build.js': '',
  });
  await symlink(resolve('dist'), join(root, 'dist'));
  return root;
}

/** Runs the steps that install vklab and run the tests, with the variables that a runner sets. */
async function runAction(inputs: Record<string, string>) {
  const cwd = await scratchFolder();
  const runner = {
    GITHUB_ACTION_PATH: await builtCheckout(),
    GITHUB_PATH: join(cwd, 'path'),
    GITHUB_STEP_SUMMARY: join(cwd, 'summary.md'),
    RUNNER_TEMP: join(cwd, 'temporary files'),
  };
  await writeFile(runner.GITHUB_PATH, '');
  const runStep = async (name: string) => {
    const step = action.runs.steps.find((it) => it.name === name);
    const given = Object.entries<string>(step.env ?? {}).map(([variable, expression]) => [
      variable,
      inputs[/inputs\.(\w+)/.exec(expression)[1]] ?? '',
    ]);
    const added = (await readFile(runner.GITHUB_PATH, 'utf8')).split('\n').filter(Boolean);
    const PATH = [...added, process.env.PATH].join(delimiter);
    const env = { ...runner, ...Object.fromEntries(given), PATH };
    return execa('bash', ['-eo', 'pipefail', '-c', step.run], { cwd, env, reject: false });
  };
  expect(await runStep('Install vklab')).toMatchObject({ exitCode: 0 });
  const { exitCode } = await runStep('Run the op tests');
  return { exitCode, read: (file: string) => readFile(join(cwd, file), 'utf8') };
}

const failingOneAdd = () =>
  scriptedProgram({
    cases: [...casesOf('ADD', 2, (n) => (n === 1 ? { does: 'fail' } : {})), ...casesOf('MUL', 2)],
  });

test('the action fails on a failing case, and writes a summary and JUnit', async () => {
  const junit = 'my $(results).xml';
  const inputs = { build: await failingOneAdd(), ops: 'ADD', device: 'Vulkan0', junit };
  const { exitCode, read } = await runAction(inputs);
  expect(exitCode).toBe(1);
  expect(await read('summary.md')).toContain('ADD(');
  expect(await read(junit)).toContain('<failure');
  expect(await read(junit)).not.toContain('MUL');
});

test('with a base, the action passes a case that failed before', async () => {
  const { exitCode } = await runAction({
    base: await failingOneAdd(),
    build: await failingOneAdd(),
  });
  expect(exitCode).toBe(0);
});
