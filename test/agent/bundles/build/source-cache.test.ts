import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { obtainTrees } from '../../../../agent/bundles/build/source-cache.ts';
import { hostVariables } from '../../../../agent/platforms/host-variables.ts';
import { createMiniGgml, EDITS } from '../../../support/mini-ggml.ts';
import { packOf } from '../../../support/pack.ts';
import { scratchFolder } from '../../../support/vklab.ts';

test('a tree counts as held only once all of it has arrived', async () => {
  const ggml = await createMiniGgml(join(await scratchFolder(), 'ggml'));
  const base = ggml.first.tree;
  const { tree: head } = await ggml.commit(EDITS.harmless);
  const { signal } = new AbortController();
  const context = { gitFolder: await scratchFolder(), env: hostVariables(process.env), signal };
  const sending = (pack) => vi.fn((_, file) => writeFile(file, pack));
  const whole = await packOf(ggml.folder, [head]);

  const cut = sending(whole.subarray(0, 500));
  await expect(obtainTrees(context, [head], cut)).rejects.toThrow('git index-pack failed');
  const partial = sending(await packOf(ggml.folder, [head], [base]));
  await expect(obtainTrees(context, [head], partial)).rejects.toThrow(/git \S+ failed/);

  const fetch = sending(whole);
  await obtainTrees(context, [head], fetch);
  await obtainTrees(context, [head], fetch);
  expect(fetch.mock.calls.map(([have]) => have)).toEqual([[]]);
});
