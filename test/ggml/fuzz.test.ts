import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { sampleProgram } from '../support/sample-programs.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

let base: string;
let planted: string;

beforeAll(async () => {
  base = await sampleProgram('base');
  planted = await sampleProgram('planted');
});

const ON_LAVAPIPE = ['--env', 'GGML_VK_VISIBLE_DEVICES=0', '--env', 'GGML_VK_DISABLE_COOPMAT=1'];

async function report(exitCode: number, ...args: string[]) {
  const ending = await vklab([...args, '--json']);
  expect(ending.exitCode, `${ending.stderr}\n${ending.stdout}`).toBe(exitCode);
  return JSON.parse(String(ending.stdout));
}

test('a lab blames the planted bug in its smallest form, and fuzzes no op that it leaves alone', async () => {
  const { jobs } = await report(0, 'start', '--suite', 'fuzz', '-o', 'SCALE,ROLL', '--budget', '1');
  const { changes, notes } = jobs[0].result;
  expect(changes).toMatchObject([{ name: 'SCALE(seed=0)', change: 'regressed' }]);
  expect(notes).toContainEqual(expect.stringMatching(/random graphs? of `SCALE`, from seed/));
});

test("a user's graph fails on one build, leaves a reproducer, and recurs", async () => {
  const folder = await scratchFolder();
  const flags = ['-o', 'SCALE(ne=[3,2])', '--reproducers', folder, ...ON_LAVAPIPE];
  const result = await report(1, 'fuzz', planted, ...flags);
  expect(await readdir(folder)).toEqual(['1-scale.c']);
  const saved = join(folder, 'result.json');
  await writeFile(saved, JSON.stringify(result));
  expect(await report(1, 'repro', saved)).toMatchObject({ recurred: ['SCALE(ne=[3,2])'] });
});

test("a model's shapes and a test file's ops run, and a cut file is refused", async () => {
  const model = ['--model', 'tiny-dense-q4_K', '-o', 'GET_ROWS'];
  expect((await report(0, 'fuzz', base, ...model, ...ON_LAVAPIPE)).counts.passed).toBe(3);

  const file = join(await scratchFolder(), 'ops.txt');
  const source = '0 8 3 1 1 4 32 96 96';
  const add = `2 0 8 3 1 1 0 2 ${source} ${source} -\n`;
  await writeFile(file, add);
  const { cases } = await report(0, 'fuzz', base, '--test-file', file, ...ON_LAVAPIPE);
  expect(cases).toMatchObject([{ name: expect.stringMatching(/^ADD\(/), outcome: 'passed' }]);
  await writeFile(file, add.slice(0, 30));
  const refused = await vklab(['fuzz', base, '--test-file', file]);
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(/Line 1 .* ends/) });
});
