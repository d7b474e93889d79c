import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commit, fingerprint, git, writeFiles } from '../../support/git.ts';
import { utf16 } from '../../support/utf16.ts';
import { createCheckout, filesOfHead } from './checkouts.ts';

test('a patch gives the same tree however it was saved', async () => {
  const { scratch, folder, topic, resolve } = await createCheckout();
  await commit(folder, { 'added.c': 'é\n', 'src/a.c': 'one\n2\nthree\n' });
  const tree = await git(folder, 'rev-parse', 'HEAD^{tree}');
  const diff = `${await git(folder, 'diff', topic)}\n`;
  const forms = {
    'clean.patch': diff,
    'windows.patch': `\uFEFF${diff.replaceAll('\n', '\r\n')}`,
    'powershell.patch': utf16(diff.replaceAll('\n', '\r\n')),
    'pasted.patch': `Try this:\n\n${diff.trimEnd()}`,
    'mail.patch': await git(folder, 'format-patch', '--stdout', topic),
  };
  await writeFiles(scratch, forms);
  await git(folder, 'reset', '--quiet', '--hard', topic);
  await git(folder, 'reflog', 'expire', '--expire=now', '--all');
  await git(folder, 'prune');
  const before = await fingerprint(folder);

  for (const name of Object.keys(forms)) {
    const source = await resolve({ patch: `../../${name}` }, join(folder, 'docs'));
    expect(source.base.commit).toBe(topic);
    expect(source.head).toEqual({ tree, commit: null, label: name });
  }
  expect(await fingerprint(folder)).toEqual(before);
});

test("a patched file's own CRLF is kept", async () => {
  const { scratch, folder, resolve } = await createCheckout();
  const base = await commit(folder, { 'run.bat': 'a\r\nb\r\n' });
  await commit(folder, { 'run.bat': 'a\r\nc\r\n' });
  await git(folder, 'diff', base, `--output=${join(scratch, 'bat.patch')}`);
  const source = await resolve({ base, patch: '../bat.patch' });
  expect(await filesOfHead(source)).toMatchObject({ 'run.bat': 'a\r\nc\r\n' });
});

test('a patch that is missing, empty or made for other code is named', async () => {
  const { scratch, folder, fork, resolve } = await createCheckout();
  await writeFiles(scratch, { 'empty.patch': '', 'old.patch': await git(folder, 'diff', fork) });
  await expect(resolve({ patch: 'gone.patch' })).rejects.toThrow(/Cannot read.*gone\.patch/);
  await expect(resolve({ patch: '../empty.patch' })).rejects.toThrow('empty.patch does not apply');
  await expect(resolve({ patch: '../old.patch' })).rejects.toThrow(/apply to HEAD.*src\/b\.c/);
});
