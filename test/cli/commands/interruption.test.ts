import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { scriptedProgram } from '../../support/programs.ts';
import { casesOf } from '../../support/script.js';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const FAILING = 'ADD(type=f32,n=1)';

const programOf = (deeds) =>
  scriptedProgram({ cases: casesOf('ADD', 4, (n) => ({ does: deeds[n] })) });

/** Presses Ctrl-C once the log shows this, and gives the report. */
async function interrupt(args: string[], sign: string) {
  const log = join(await scratchFolder(), 'log');
  const running = vklab([...args, '-j', '1', '--json', '--log', log]);
  await vi.waitFor(async () => expect(await readFile(log, 'utf8')).toContain(sign), 60_000);
  running.kill('SIGINT');
  const { exitCode, stdout, stderr } = await running;
  expect(stderr).toContain('Stopped by SIGINT.');
  return { exitCode, ...JSON.parse(String(stdout)) };
}

it('vklab ops reports the failure that it had found, and what never ran', async () => {
  const program = await programOf({ 1: 'fail', 3: 'hang' });
  const report = await interrupt(['ops', program], 'ADD(type=f32,n=2): ');
  expect(report).toMatchObject({
    exitCode: 1,
    explanations: [{ cases: [FAILING], command: expect.stringContaining(FAILING) }],
    leftOut: [{ cases: 1 }],
  });
});

it('vklab compare shows a failure that it had yet to confirm, and does not pass', async () => {
  const sides = [await programOf({}), await programOf({ 1: 'fail', 3: 'hang' })];
  expect(await interrupt(['compare', ...sides], 'ADD(type=f32,n=2): ')).toMatchObject({
    exitCode: 3,
    reason: 'It was stopped before the end of the suite.',
    explanations: [{ change: 'unconfirmed', cases: [FAILING] }],
  });
});
