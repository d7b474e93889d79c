import { mkdir, readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keepRecent } from '../../../agent/cache/lru-folders.ts';
import { scratchFolder } from '../../support/vklab.ts';

test('the folders that were used longest ago go first', async () => {
  const parent = await scratchFolder();
  for (const [name, usedAt] of Object.entries({ a: 1, b: 3, c: 2 })) {
    await mkdir(join(parent, name));
    await utimes(join(parent, name), usedAt, usedAt);
  }
  await keepRecent(join(parent, 'a'), 3);
  await keepRecent(join(parent, 'd'), 3);
  expect((await readdir(parent)).sort()).toEqual(['a', 'b', 'd']);
});
