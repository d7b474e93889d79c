import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scriptedProgram, shellProgram } from '../../support/programs.ts';
import { casesOf } from '../../support/script.js';
import { scratchFolder, vklab } from '../../support/vklab.ts';

const NEEDY = { does: 'crash', after: 'ADD(type=f32,n=2)' };

it.each([
  [
    'a crash that needs its neighbours',
    { cases: casesOf('ADD', 8, (n) => (n === 6 ? NEEDY : {})) },
  ],
  ['a death outside any case', { cases: casesOf('ADD', 8), atExit: 1 }],
])('reproduces %s by running the whole selection', async (_, script) => {
  const file = join(await scratchFolder(), 'result.json');
  const recorded = await vklab(['ops', await scriptedProgram(script), '-j', '1', '--json']);
  await writeFile(file, String(recorded.stdout));

  const { stdout, exitCode } = await vklab(['repro', file, '--json']);
  const { reproduced, result } = JSON.parse(String(stdout));
  expect({ exitCode, reproduced }).toEqual({ exitCode: 1, reproduced: true });
  expect(result.cases).toHaveLength(8);
});

/** Records a failure, then has the program fail only the one time that is its `start`th. */
async function reproOfFailureAt(start: number) {
  const folder = await scratchFolder();
  const [file, starts] = [join(folder, 'result.json'), join(folder, 'starts')];
  const failing = await scriptedProgram({ cases: casesOf('ADD', 1, () => ({ does: 'fail' })) });
  const recorded = JSON.parse(String((await vklab(['ops', failing, '--json'])).stdout));
  const passing = await scriptedProgram({ cases: casesOf('ADD', 1) });
  recorded.programs.head.file = await shellProgram(`
    echo >> '${starts}'
    if [ $(wc -l < '${starts}') -eq ${start} ]; then exec '${failing}' "$@"; fi
    exec '${passing}' "$@"`);
  await writeFile(file, JSON.stringify(recorded));
  return vklab(['repro', file]);
}

it('repeats a failure that comes and goes until it can tell, and gives the rate', async () => {
  const { stdout, exitCode } = await reproOfFailureAt(10);
  expect(stdout).toMatch(/Reproduced: 1 of 1.*2 of 2 runs\W+1 of \d\d runs/s);
  expect(exitCode).toBe(1);
});
