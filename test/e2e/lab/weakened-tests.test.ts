import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { jobResultSchema } from '../../../core/protocol/result.ts';
import { renderRun } from '../../../core/reports/run.ts';
import { EDITS, type Edits, MINI_CASES, SCALE_SHADER } from '../../support/mini-ggml.ts';
import { createTestLab, reportOf, urlOf } from './test-lab.ts';

const { folder, repo, launch, start } = await createTestLab();
beforeAll(async () => void (await urlOf(launch('lab', ['up', '--port', '0']))));

const TESTS = 'tests/test-backend-ops.cpp';
const LOOSEN: Edits = { [TESTS]: (text) => text.replace('MAX_ERROR = 1e-7', 'MAX_ERROR = 1e7') };
const withoutCases = (pattern: RegExp): Edits => ({
  [TESTS]: (text) => text.replace(/^ {4}\{GGML_OP_.*\n/gm, (row) => (pattern.test(row) ? '' : row)),
});

let branches = 0;
async function judge(edits: Edits, exitCode: number, flags: string[] = []) {
  const head = `change-${++branches}`;
  await repo.branch(head, edits);
  const run = await reportOf(start('lab', ['run', '--head', head, '--json', ...flags]), exitCode);
  return { ...run.jobs[0].result, markdown: renderRun(run, 'markdown') };
}

function expectScaleWeakened({ reason, changes, explanations }) {
  expect(reason).toContain("Head weakens the tests: 6 cases of SCALE passed base's tests on base");
  const weakened = changes.filter(({ change }) => change === 'weakened');
  expect(weakened.map(({ name }) => name.split('(')[0])).toEqual(
    Array(MINI_CASES.scale).fill('SCALE'),
  );
  expect(explanations[0]).toMatchObject({
    change: 'weakened',
    finding: { kind: 'wrong-result' },
    head: { outcome: 'failed' },
    base: { outcome: 'passed' },
  });
}

test('a raised tolerance hides no broken shader, whatever head allows itself', async () => {
  const config = { 'vklab.yml': 'ops: { allow-weakened-tests: true }' };
  const result = await judge({ ...EDITS.breakScale, ...LOOSEN, ...config }, 1);
  expectScaleWeakened(result);
  expect(result.reason).toContain('Head edits a tolerance');
  expect(result.explanations[0].command).toContain(`git restore --source ${repo.first.commit}`);
});

test("nor does deleting the op's cases, in the sandbox", async () => {
  const edits = { ...EDITS.breakScale, ...withoutCases(/SCALE/) };
  const result = await judge(edits, 1, ['--untrusted']);
  expectScaleWeakened(result);
  expect(result.markdown).toContain('head removes all its 6 cases');
  // With no traces to go by, any of base's cases may be affected.
  expect(result.notes).toContain("19 cases of base's tests also ran on head's backend.");
});

test('nor does listing 1 case of 20, with a header that moves a field', async () => {
  const header: Edits = {
    'include/ggml.h': (text) => text.replace('float x', 'alignas(32) float x'),
  };
  const edits = { ...EDITS.breakScale, ...withoutCases(/^(?!.*ADD, "f32", 1\})/), ...header };
  const result = await judge(edits, 1);
  expectScaleWeakened(result);
  expect(result.reason).toContain('19 cases of ADD, SCALE, ROLL and ARANGE went out of the tests');
});

test('the headline says when the two sides cannot be combined', async () => {
  const rename = (text: string) => text.replaceAll('ggml_vk_init', 'ggml_vk_start');
  const files = ['include/ggml-vulkan.h', 'src/ggml-vulkan/ggml-vulkan.cpp', TESTS];
  const { reason } = await judge(Object.fromEntries(files.map((file) => [file, rename])), 0);
  expect(reason).toContain("did not run on head's backend: the two do not compile together");
});

test('a fix that adds and prunes cases passes, and each new one is tried without it', async () => {
  const bug = (text: string) => text.replace('+ p.y;', '+ (p.y == 3.0 ? 0.0 : p.y);');
  await repo.branch('buggy', { [SCALE_SHADER]: bug });
  const rows = '{GGML_OP_SCALE, "f32", 7, 2, 3}, {GGML_OP_SCALE, "f32", 7, 2, 4},';
  const tests: Edits = { [TESTS]: (text) => text.replace('{GGML_OP_ROLL, "f32", 10, 0},', rows) };
  const fix = (text: string) => text.replace('(p.y == 3.0 ? 0.0 : p.y)', 'p.y');
  await repo.branch('fix', { ...tests, [SCALE_SHADER]: fix }, 'buggy');
  const run = await reportOf(
    start('lab', ['run', '--base', 'buggy', '--head', 'fix', '--json']),
    0,
  );

  expect(run.jobs[0].result).toMatchObject({
    reason: '20 cases passed, and none regressed.',
    changes: [
      { name: expect.stringContaining('bias=3'), change: 'added', withoutChange: 'failed' },
      { name: expect.stringContaining('bias=4'), change: 'added', withoutChange: 'passed' },
      { change: 'removed' },
    ],
  });
  expect(renderRun(run, 'terminal')).toMatch(/1 new case, failing without the change\.\s+.*bias=3/);
});

test('`vklab compare` combines two build folders, and can be told to allow it', async () => {
  await repo.branch('loosened', { ...EDITS.breakScale, ...LOOSEN });
  const build = async (branch: string) => {
    const source = join(folder, `source-${branch}`);
    await repo.git('worktree', 'add', '--detach', source, branch);
    await execa('cmake', ['-B', 'build', '-G', 'Ninja'], { cwd: source });
    await execa('cmake', ['--build', 'build'], { cwd: source });
    return join(source, 'build');
  };
  const builds = [await build('main'), await build('loosened')];
  const compare = async (...flags: string[]) => {
    const args = ['compare', ...builds, '-o', 'SCALE', '--json', ...flags];
    const { stdout } = await start('lab', args, { GGML_VK_VISIBLE_DEVICES: '0' }).ending;
    return jobResultSchema.parse(JSON.parse(stdout));
  };

  const blocked = await compare();
  expect(blocked.verdict).toBe('regression');
  expectScaleWeakened(blocked);
  const allowed = await compare('--allow-weakened-tests');
  expect(allowed.verdict).toBe('pass');
  expectScaleWeakened(allowed);

  for (const build of builds) await rm(join(build, 'CMakeCache.txt'));
  const { notes } = await compare();
  expect(notes).toContainEqual(expect.stringMatching(/sources were not found.*tolerance/));
});
