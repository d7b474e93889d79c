import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scriptedProgram } from '../../support/programs.ts';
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
