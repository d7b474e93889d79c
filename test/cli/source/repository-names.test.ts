import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repositoryName, withoutCredentials } from '../../../cli/source/repository-names.ts';
import { repositoryNameSchema } from '../../../core/protocol/run.ts';

test.each([
  ['https://example.invalid/ggml-org/llama.cpp', 'ggml-org/llama.cpp'],
  ['https://me:secret@example.invalid/ggml-org/llama.cpp.git/', 'ggml-org/llama.cpp'],
  ['git@example.invalid:ggml-org/ggml.git', 'ggml-org/ggml'],
  ['ssh://git@example.invalid:2222/ggml.git', 'ggml'],
  ['file:///srv/git/ggml.git', 'ggml'],
  ['/home/me/ggml/.git', 'ggml'],
  ['/home/me/.my ggml', 'my-ggml'],
])('%s is called %s', (location, name) => {
  expect(repositoryName(location)).toBe(name);
});

test('every location gives a name that a lab accepts', () => {
  const prefix = fc.constantFrom('', '/', 'https://host/', 'git@host:');
  const path = fc.array(fc.string({ unit: 'grapheme', maxLength: 300, size: 'max' }));
  const property = fc.property(prefix, path, (start, parts) => {
    repositoryNameSchema.parse(repositoryName(start + parts.join('/')));
  });
  fc.assert(property, { seed: 1 });
});

test('credentials are not shown', () => {
  expect(withoutCredentials('https://me:s@cret@host/a@b')).toBe('https://host/a@b');
});
