import { expect, test } from 'vitest';
import { matchesAny, matchesPaths } from '../../../core/github/globs.ts';

test.each(['src/vulkan', 'src/vulkan/', '/src/vulkan/', './src/vulkan', 'src/*', 'src/vulkan/**'])(
  'the path %s takes in all that is below it',
  (path) => {
    const files = ['src/vulkan/shaders/a.comp', 'docs/src/vulkan/a.md'];
    expect(files.map(matchesPaths([path]))).toEqual([true, false]);
  },
);

test('a glob with a ! takes away from the others, and adds nothing', () => {
  const branches = ['release/new', 'release/old', 'topic'];
  expect(branches.filter(matchesAny(['release/*', '!release/old']))).toEqual(['release/new']);
  expect(branches.filter(matchesAny(['!release/*']))).toEqual(['topic']);
  expect(branches.filter(matchesAny([]))).toEqual([]);
  expect(['src/a.c', 'src/cuda/a.c'].filter(matchesPaths(['src', '!/src/cuda/']))).toEqual([
    'src/a.c',
  ]);
});
