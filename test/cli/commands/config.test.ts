import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configJsonSchema } from '../../../core/config/json-schema.ts';
import { utf16 } from '../../support/utf16.ts';
import { scratchFolder, vklab } from '../../support/vklab.ts';

test('`config check` takes a file from Windows, and names the line of a mistake', async () => {
  const cwd = await scratchFolder();
  await writeFile(join(cwd, 'vklab.yml'), '\uFEFFtargets:\r\n  arc:\r\n    required: No\r\n');
  await writeFile(join(cwd, 'wrong.yml'), utf16('ops:\r\n  scpe: all\r\n'));

  expect(await vklab(['config', 'check'], { cwd })).toMatchObject({
    exitCode: 0,
    stdout: 'vklab.yml is valid. Its targets: arc (optional).',
  });
  expect(await vklab(['config', 'check', 'wrong.yml'], { cwd })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('line 2: unknown key `scpe`'),
  });
});

test.each([
  [['config', 'check'], /^vklab: Cannot read vklab.yml: there is no such file. It belongs at/],
  [['config', 'check', '.'], /^vklab: Cannot read .: it is a folder.$/],
  [['repro', 'gone.json'], /^vklab: Cannot read gone.json: there is no such file$/],
])('a file that cannot be read is told in plain words: %s', async (args, message) => {
  const ending = await vklab(args, { cwd: await scratchFolder() });
  expect(ending).toMatchObject({ exitCode: 2, stderr: expect.stringMatching(message) });
});

test('`config schema` prints all of the schema', async () => {
  const { stdout } = await vklab(['config', 'schema']);
  expect(JSON.parse(stdout)).toEqual(configJsonSchema());
});
