import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { renderOptionReference } from '../../../core/reports/option-reference.ts';

test('docs/reference/options.md is what `vklab config reference` prints', async () => {
  expect(await readFile('docs/reference/options.md', 'utf8')).toBe(renderOptionReference());
});
