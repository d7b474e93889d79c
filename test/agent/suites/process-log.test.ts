import { expect, test } from 'vitest';
import { runProgram } from '../../../agent/suites/run-program.ts';
import { Transcript } from '../../../core/engine/process/transcript.ts';
import { shellProgram } from '../../support/programs.ts';
import { machineWith } from '../../support/sandbox.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';

test.each([
  ['kill -SEGV $$', {}, ['vklab: base died: Terminated by signal SIGSEGV']],
  ['exit 1', {}, ['vklab: base died: Process exited with code 1']],
  [
    'exec sleep 60',
    { hangSeconds: 0.2 },
    [expect.stringMatching(/^vklab: stopped base.*no result/)],
  ],
  ['exec sleep 60', { limitSeconds: 0.2 }, [expect.stringMatching(/^vklab: stopped base.*budget/)]],
  ['echo 1/2 backends passed; exit 1', {}, []],
  ['exit 0', {}, []],
])(
  'the log names the side of `%s`, and says if it was cut short',
  async (lines, limits, ending) => {
    const file = await shellProgram(lines);
    const watch = { hangSeconds: 600, limitSeconds: 600, activity: '', ...limits };
    const log = [];
    await runProgram(
      { side: 'base', file, args: [], transcript: new Transcript(), ...watch },
      { file, env: {} },
      {
        transport: await machineWith({}),
        log: (line) => log.push(line),
        progress() {},
        signal: new AbortController().signal,
      },
    );
    expect(log.filter((line) => line.startsWith('vklab'))).toEqual([
      'vklab: running base',
      ...ending,
    ]);
  },
);

test('the log names each case that took its process down, once', () => {
  const head = { cases: casesOf('ADD', 9, (n) => ({ does: { 2: 'crash', 5: 'hang' }[n] })) };
  expect(simulate({ base: { cases: casesOf('ADD', 9) }, head }).log).toEqual([
    `vklab: head went down in ${head.cases[2].name}, which crashed`,
    `vklab: head went down in ${head.cases[5].name}, which hung`,
  ]);
});
