import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { warmTrees } from '../../agent/bundles/bundle.ts';
import { dataFolder } from '../../cli/installation.ts';
import { agentFolder } from '../../cli/machine/folders.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { plantError, SHADER } from '../../cli/sample/shader-edits.ts';
import { runSchema } from '../../core/protocol/run.ts';
import { commit, git } from '../support/git.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

test("an untrusted edit of a shader is built from a copy of base's build folder", async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const scratch = await scratchFolder();
  // A clone has its origin's name, and so shares its build.
  await git(scratch, 'clone', '--quiet', sample.repo, 'fork');
  const fork = join(scratch, 'fork');
  const shader = await git(fork, 'show', `HEAD:${SHADER}`);
  await commit(fork, { [SHADER]: `${plantError(shader)}\n// From a fork.\n` });

  const args = [
    'run',
    '--untrusted',
    '--base',
    'HEAD~',
    '--head',
    'HEAD',
    '-o',
    'SCALE',
    '--json',
    '--suite',
    'ops',
  ];
  const { exitCode, stdout, stderr } = await vklab(args, { cwd: fork });

  expect(exitCode, `${stderr}\n${stdout}`).toBe(1);
  const run = runSchema.parse(JSON.parse(String(stdout)));
  expect(run.jobs).not.toEqual([]);
  for (const { result } of run.jobs) {
    expect(new Set(result.changes.map(({ change }) => change))).toEqual(new Set(['regressed']));
  }
  expect(await warmTrees(join(agentFolder(process.env), 'bundles'))).not.toContain(run.head.tree);

  const logs = join(dataFolder(process.env), 'logs');
  const log = await readFile(join(logs, (await readdir(logs)).sort().at(-1)), 'utf8');
  expect(log).toContain('runs sandboxed');
  // A cold build has hundreds of steps. Any build links, and repeats the few shaders that glslc
  // has no extension for, which leave no dependency file.
  const ofHead = log.slice(log.lastIndexOf('\n[1/'));
  const steps = ofHead.match(/^\[\d+\/.*/gm);
  const compiled = steps.filter((step) => step.includes('Building'));
  expect(compiled).toContainEqual(expect.stringContaining('/scale.comp.cpp.o'));
  expect(compiled.filter((step) => !step.endsWith('.comp.cpp.o'))).toEqual([]);
  expect(steps.length).toBeLessThan(80);
});
