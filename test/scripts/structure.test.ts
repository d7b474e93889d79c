import { expect, test } from 'vitest';
import { ambiguousTypeNames, folderCycles } from '../../scripts/structure.js';

const sources = (files) => new Map(Object.entries(files));
const importing = (path) => `import type { A } from '${path}';`;

test('folders may import one way, at any depth', () => {
  const files = {
    'core/a/entry.ts': importing('./inner/x.ts'),
    'core/a/inner/x.ts': importing('../shared.ts') + importing('../../b/y.ts'),
    'core/a/shared.ts': '',
    'core/b/y.ts': '',
  };
  expect(folderCycles(sources(files))).toEqual([]);
});

test('a cycle is named by its imports, though it runs through other files and folders', () => {
  const files = {
    'core/a/x.ts': importing('../b/deep/y.ts'),
    'core/b/z.ts': importing('../top.ts'),
    'core/top.ts': "await import('./a/other.ts');",
  };
  const [ofA, ofB, ...others] = folderCycles(sources(files));
  expect(ofA.split('\n  ')).toEqual([
    'core/a is in a cycle:',
    'core/a/x.ts imports core/b/deep/y.ts',
    'core/b/z.ts imports core/top.ts',
    'core/top.ts imports core/a/other.ts',
  ]);
  expect([ofB, ...others]).toEqual([expect.stringContaining('core/b is in a cycle')]);
});

test('two exported types may not share a name', () => {
  const files = {
    'a.ts': 'export type Plan = 1;\ntype Step = 1;',
    'b.ts': 'export interface Plan {}\nexport class Step {}',
  };
  expect(ambiguousTypeNames(sources(files))).toEqual([
    'The type Plan is exported by a.ts and b.ts.',
  ]);
});
