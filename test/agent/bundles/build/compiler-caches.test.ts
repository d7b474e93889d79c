import { mkdir, mkdtemp, readdir, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, test } from 'vitest';
import which from 'which';
import { buildSides } from '../../../../agent/bundles/build/builder.ts';
import { readCacheLimits } from '../../../../agent/cache/retention.ts';
import { hostVariables } from '../../../../agent/platforms/host-variables.ts';
import { DEFAULT_CONFIG } from '../../../../core/config/config.ts';
import { sha256Of } from '../../../../filesystem/checksum.ts';
import { BACKEND_SOURCE, createMiniGgml, type Edits } from '../../../support/mini-ggml.ts';
import { packOf } from '../../../support/pack.ts';

const folder = await mkdtemp(join(tmpdir(), 'vklab-test-'));
afterAll(() => rm(folder, { recursive: true, force: true }));

const INCLUDE = 'src/ggml-vulkan/vulkan-shaders/generic_head.glsl';
const AS_GGML_DOES = `
set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)
add_custom_command(OUTPUT unsupported.h COMMAND touch unsupported.h DEPFILE unsupported.d COMMENT Unsupported)
add_custom_target(unsupported DEPENDS unsupported.h)
add_dependencies(test-backend-ops unsupported)`;

const ggml = await createMiniGgml(join(folder, 'ggml'));
const { tree: base } = await ggml.commit({ 'CMakeLists.txt': (text) => text + AS_GGML_DOES });

/** The real tools, which note each time that they compile. */
const calls = join(folder, 'calls');
await mkdir(join(folder, 'bin'));
for (const [name, compiling] of [
  ['glslc', '*.comp*'],
  ['c++', '*" -c "*'],
]) {
  const note = `case "$*" in *" -E "* | *" -S "*) ;; ${compiling}) echo ${name} >>${calls} ;; esac`;
  const script = `#!/bin/sh\n${note}\nexec ${await which(name)} "$@"\n`;
  await writeFile(join(folder, 'bin', name), script, { mode: 0o755 });
}

let builds = 0;

async function build(tree: string) {
  await writeFile(calls, '');
  const log: string[] = [];
  const { head } = await buildSides(
    {
      folder,
      bundles: join(folder, `bundles-${builds++}`),
      limits: readCacheLimits({}),
      toolchain: { cmakeArgs: [] },
      env: { ...hostVariables(process.env), PATH: `${folder}/bin:${process.env.PATH}` },
    },
    {
      repository: 'ggml',
      recipe: DEFAULT_CONFIG.build,
      trees: { base: tree, head: tree },
      fetchSource: async (have, file) => writeFile(file, await packOf(ggml.folder, [tree], have)),
      log: (line) => log.push(line),
      progress() {},
      signal: new AbortController().signal,
    },
  );
  return {
    library: await sha256Of(join(head.bundle.bin, 'libggml-vulkan.so')),
    compilers: new Set((await readFile(calls, 'utf8')).split('\n').filter(Boolean)),
    log: log.join('\n'),
  };
}

const treeWith = async (edits: Edits) => (await ggml.branch(`after-${builds}`, edits)).tree;
const withBinding = (text: string) => `${text}\nlayout(binding = 9) buffer X { float x[]; };\n`;

const first = await build(base);

test('going back to an earlier text compiles nothing, and gives the same binaries', async () => {
  const head = await treeWith({
    [INCLUDE]: withBinding,
    [BACKEND_SOURCE]: (text) => `${text}\nint added;\n`,
  });
  const edited = await build(head);
  expect(edited.compilers).toEqual(new Set(['glslc', 'c++']));
  expect(edited.library).not.toBe(first.library);

  expect(await build(base)).toMatchObject({ library: first.library, compilers: new Set() });
  expect(await build(head)).toMatchObject({ library: edited.library, compilers: new Set() });
});

test('a step that reports no dependencies is not repeated', async () => {
  expect(first.log).toContain('Unsupported');
  expect((await build(base)).log).not.toContain('Unsupported');
});

test("a damaged result of glslc's is compiled again", async () => {
  await build(await treeWith({ [INCLUDE]: withBinding }));
  const [key] = await readdir(join(folder, 'compiler-caches'));
  const cache = join(folder, 'compiler-caches', key, 'glslc');
  const results = (await readdir(cache)).filter((name) => name.endsWith('.gz'));
  await Promise.all(results.map((name) => truncate(join(cache, name), 100)));
  expect(await build(base)).toMatchObject({
    library: first.library,
    compilers: new Set(['glslc']),
  });
});

test("glslc's warnings are given each time, and a search path is never answered from the cache", async () => {
  const [workspace] = await readdir(join(folder, 'workspaces'));
  const glslc = (...args: string[]) =>
    execa(join(folder, 'workspaces', workspace, 'build', 'vklab-glslc'), [...args, '-o', 'out'], {
      cwd: folder,
      env: { VKLAB_GLSLC_CACHE: folder },
    });
  const write = (path: string, text: string) => writeFile(join(folder, path), text);

  await write('warns.comp', '#version 450\n#extension GL_unknown : enable\nvoid main() {}\n');
  for (const _ of [1, 2]) expect((await glslc('warns.comp')).stderr).toContain('GL_unknown');

  await write('asks.comp', '#version 450\n#include "main.glsl"\n');
  await write('bin/main.glsl', 'void main() {}\n');
  await glslc('-Ibin', 'asks.comp');
  await write('main.glsl', 'hidden by this\n');
  await expect(glslc('-Ibin', 'asks.comp')).rejects.toThrow(/main\.glsl:1: error/);
});
