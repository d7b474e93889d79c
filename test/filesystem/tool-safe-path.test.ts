import { chmod, readdir, realpath, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { toolSafePath } from '../../filesystem/tool-safe-path.ts';
import { scratchFolder } from '../support/vklab.ts';

test('a folder with any other character in its path is reached by one lasting link', async () => {
  const folder = await realpath(await scratchFolder());
  expect(toolSafePath(folder, [folder])).toBe(folder);
  for (const character of ' ()\'"`;:,$#%&|<>*?[]{}!=@~\\\t\né数') {
    const odd = join(folder, `a${character}b`);
    const link = toolSafePath(odd, [folder]);
    expect(link).toMatch(/^[\w./-]+$/);
    expect(await realpath(link)).toBe(odd);
    await rm(link);
    expect(await realpath(toolSafePath(odd, [folder]))).toBe(odd);
    expect(toolSafePath(odd, [folder])).toBe(link);
    // The link to a folder that is gone goes when the next is made.
    expect(await readdir(dirname(link))).toHaveLength(1);
    await rm(odd, { recursive: true });
  }
});

test('a place that others can write to is passed over, and with none left the cause is named', async () => {
  const [shared, own] = [await scratchFolder(), await scratchFolder()];
  const odd = join(own, 'a (b)');
  await chmod(dirname(toolSafePath(odd, [shared])), 0o777);
  expect(toolSafePath(odd, [shared, own]).startsWith(own)).toBe(true);
  expect(() => toolSafePath(odd, [shared])).toThrow(
    /characters in .*a \(b\).* is not this user's alone/,
  );
});
