import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { plantError } from '../../cli/sample/shader-edits.ts';
import { commit, git } from '../support/git.ts';
import { freshDatabase, query } from '../support/services.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';
import { SHADERS, slowDownArgmax } from './edits.ts';

/** The smallest perf case: on a software device the others take many seconds a sample. */
const CONFIG = String.raw`
nightly:
  suites: [ops, timing]
  variants: []
  ops: { ops: [SCALE, ARANGE] }
  timing: { ops: ARGMAX, params: '\[32,10,', budget: 30 }
`;

const [WRONG, UNBUILDABLE, SLOW] = [11, 15, 22];
const MISTAKE = '\nthis does not compile\n';
const remark = (text: string) => `${text}\n// A remark.\n`;

/** By the commit's number. Both guilty shaders are also edited in innocence, before and after. */
const SHADER_EDITS = {
  4: ['scale', remark],
  7: ['argmax', remark],
  [WRONG]: ['scale', plantError],
  [UNBUILDABLE]: ['arange', (text) => text + MISTAKE],
  [UNBUILDABLE + 1]: ['arange', (text) => text.replace(MISTAKE, '')],
  19: ['scale', remark],
  [SLOW]: ['argmax', slowDownArgmax],
  26: ['scale', remark],
  28: ['argmax', remark],
};

async function makeHistory(checkout: string) {
  const commits = [await commit(checkout, { 'vklab.yml': CONFIG })];
  for (let number = 1; number <= 30; number++) {
    const [shader, edit = remark] = SHADER_EDITS[number] ?? [];
    const path = shader ? `${SHADERS}/${shader}.comp` : 'README.md';
    const text = await readFile(join(checkout, path), 'utf8');
    commits.push(await commit(checkout, { [path]: edit(text) }));
  }
  return commits;
}

test('a night names the wrong result and the slowdown among 30 commits', async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const checkout = join(await scratchFolder(), 'mine');
  await git(join(checkout, '..'), 'clone', '--quiet', '--branch', sample.base, sample.repo, 'mine');
  const commits = await makeHistory(checkout);
  // The build of ggml is kept from test to test, and what earlier nights saw must not be.
  const DATABASE_URL = await freshDatabase();

  const args = ['run', '--nightly', '--json', '--base', commits[0]];
  const { stdout, stderr, exitCode } = await vklab(args, { cwd: checkout, env: { DATABASE_URL } });

  expect(exitCode, `${stderr}${stdout}`).toBe(1);
  const { regressions } = JSON.parse(String(stdout));
  const blaming = (number) => ({ kind: 'commit', commit: { id: commits[number] } });
  expect(regressions.toSorted((a, b) => a.kind.localeCompare(b.kind))).toMatchObject([
    { kind: 'failure', title: expect.stringMatching(/`SCALE` fail/), blame: blaming(WRONG) },
    { kind: 'slowdown', title: expect.stringMatching(/`ARGMAX` got/), blame: blaming(SLOW) },
  ]);

  const steps = await query(
    DATABASE_URL,
    `SELECT base->>'id' AS base, head->>'id' AS head, outcome FROM "BisectionStep"
     JOIN "Bisection" ON id = "bisectionId" WHERE suite = 'ops' ORDER BY number`,
  );
  expect(steps).toContainEqual(
    expect.objectContaining({ head: commits[UNBUILDABLE], outcome: 'does-not-build' }),
  );
  // Every commit that it needed counts: the night's two, the broken one, and any that was at hand.
  const built = new Set(steps.flatMap(({ base, head }) => [base, head]));
  console.log(`The wrong result took ${built.size} builds, in ${steps.length} steps.`);
  expect(built.size).toBeLessThanOrEqual(8);
});
