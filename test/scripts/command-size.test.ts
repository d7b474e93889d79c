import { build } from 'esbuild';
import { expect, test } from 'vitest';

const { metafile } = await build({
  entryPoints: ['cli/main.ts'],
  packages: 'external',
  bundle: true,
  platform: 'node',
  format: 'esm',
  metafile: true,
  write: false,
});

/** The files and packages that are loaded before this file's first line runs. */
function loadedWith(file: string) {
  const loaded = new Set([file]);
  for (const path of loaded) {
    const imports = metafile.inputs[path]?.imports ?? [];
    for (const it of imports) if (it.kind === 'import-statement') loaded.add(it.path);
  }
  return [...loaded];
}

test('`vklab --help` loads no schema', () => {
  expect(loadedWith('cli/main.ts')).toContain('commander');
  expect(loadedWith('cli/main.ts')).not.toContain('zod');
});

test.each(['run', 'runs', 'show', 'log', 'bisect'])(
  "`vklab %s` loads no suite's plan or judge",
  (name) => {
    const loaded = loadedWith(`cli/commands/${name}.ts`);
    expect(loaded).toContain('core/suites/registry.ts');
    const bulk = /^core\/(suites\/\w+\/(plan|judge|logic)|engine\/judge|diagnosis\/rules)\b/;
    expect(loaded.filter((path) => bulk.test(path))).toEqual([]);
  },
);
