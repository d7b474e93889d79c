import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { renderOptionReference } from '../../../core/reports/option-reference.ts';

test('docs/options.md is what `vklab config reference` prints', async () => {
  expect(await readFile('docs/options.md', 'utf8')).toBe(renderOptionReference());
});
