import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packSource } from '../../../cli/source/upload.ts';
import { fingerprint, git, writeFiles } from '../../support/git.ts';
import { scratchFolder } from '../../support/vklab.ts';
import { createCheckout } from './checkouts.ts';

/** The type of each object in a pack, as a repository that has nothing else sees it. */
async function objectsIn(pack: string | null) {
  const cwd = await scratchFolder();
  await git(cwd, 'init', '--quiet');
  await execa('git', ['index-pack', '--stdin'], { cwd, inputFile: String(pack) });
  const types = await git(cwd, 'cat-file', '--batch-all-objects', '--batch-check=%(objecttype)');
  return types.split('\n').sort();
}

test('a pack holds no history, and nothing that the lab has', async () => {
  const { folder, resolve } = await createCheckout();
  await writeFiles(folder, { 'src/a.c': 'edit\n' });
  const source = await resolve({ base: 'HEAD' });
  const someoneElses = 'a'.repeat(40);

  const whole = await objectsIn(await packSource(source, []));
  expect(whole).toEqual([...Array(5).fill('blob'), ...Array(5).fill('tree')]);
  const rest = await objectsIn(await packSource(source, [someoneElses, source.base.tree]));
  expect(rest).toEqual(['blob', 'tree', 'tree']);
  expect(await packSource(source, [source.head.tree, source.base.tree])).toBeNull();
});

test('a partial clone fetches what it lacks, and keeps none of it', async () => {
  const { scratch, folder, resolve } = await createCheckout();
  await git(folder, 'config', 'uploadpack.allowFilter', 'true');
  await git(scratch, 'clone', '--quiet', '--filter=blob:none', pathToFileURL(folder).href, 'part');
  const repo = join(scratch, 'part');
  await writeFiles(repo, { 'src/a.c': 'edit\n' });
  const before = await fingerprint(repo);

  const source = await resolve({ repo, base: 'origin/main' });
  const objects = await objectsIn(await packSource(source, ['a'.repeat(40)]));

  expect(objects.filter((type) => type === 'blob')).toHaveLength(7);
  expect(await fingerprint(repo)).toEqual(before);
});
