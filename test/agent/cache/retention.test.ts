import { mkdir, readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dropStaleCaches, readCacheLimits } from '../../../agent/cache/retention.ts';
import { DAY_MS } from '../../../core/retention.ts';
import { scratchFolder } from '../../support/vklab.ts';

test('what no task has used for too long goes, and nothing else', async () => {
  const folder = await scratchFolder();
  const now = Date.now();
  const ages = {
    'bundles/old': 31,
    'bundles/old~': 31,
    'bundles/used': 29,
    'workspaces/old': 31,
    'models/old.gguf': 31,
    'probe/old': 31,
  };
  for (const [path, days] of Object.entries(ages)) {
    const usedAt = new Date(now - days * DAY_MS);
    await mkdir(join(folder, path), { recursive: true });
    await utimes(join(folder, path), usedAt, usedAt);
  }
  async function left(env) {
    const site = { folder, bundles: join(folder, 'bundles'), limits: readCacheLimits(env) };
    await dropStaleCaches({ site, modelsFolder: join(folder, 'models') }, now);
    return (await readdir(folder, { recursive: true })).filter((path) => path in ages).sort();
  }
  expect(await left({ VKLAB_KEEP_CACHE_DAYS: ' Forever\r' })).toEqual(Object.keys(ages).sort());
  expect(await left({})).toEqual(['bundles/used', 'probe/old']);
});

test.each([
  ['VKLAB_KEEP_BUNDLES', '1', /VKLAB_KEEP_BUNDLES must be a whole number from 2 up/],
  ['VKLAB_KEEP_CACHE_DAYS', '0', /VKLAB_KEEP_CACHE_DAYS must be .* or "forever"/],
  ['VKLAB_KEEP_CACHE_DAYS', '2 weeks', /VKLAB_KEEP_CACHE_DAYS must be a whole number of days/],
])('%s=%s is refused', (name, value, message) => {
  expect(() => readCacheLimits({ [name]: value })).toThrow(message);
});
