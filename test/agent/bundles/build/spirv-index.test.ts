import { mkdir, stat, symlink, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { indexShaders } from '../../../../agent/bundles/build/spirv-index.ts';
import { ShaderIndex } from '../../../../core/layer/shader-index.ts';
import { scratchFolder } from '../../../support/vklab.ts';

/** A module that is no more than its workgroup size. */
const moduleOf = (size: number) =>
  Uint32Array.from([0x0723_0203, 0x1_0500, 0, 9, 0, (6 << 16) | 16, 1, 17, size, 1, 1]);

async function buildWith(sizes: Record<string, number>, declared = Object.keys(sizes), top = '') {
  const build = await scratchFolder();
  const folder = join(build, top, 'src', 'ggml-vulkan', 'vulkan-shaders.spv');
  await mkdir(folder, { recursive: true });
  for (const [name, size] of Object.entries(sizes)) {
    await writeFile(join(folder, `${name}.spv`), moduleOf(size));
  }
  const header = declared.map((name) => `extern const uint64_t ${name}_len;\n`).join('');
  await writeFile(join(folder, '..', 'ggml-vulkan-shaders.hpp'), header);
  return { build, folder };
}

const indexOf = async ({ build }) => new ShaderIndex(await indexShaders(build));

it('sees a change of the workgroup size alone, and not the file of a removed shader', async () => {
  const base = await buildWith({ add: 64, scale: 64 });
  const head = await buildWith({ add: 64, scale: 128, stale: 1 }, ['add', 'scale'], 'ggml');
  expect((await indexOf(head)).changedSince(await indexOf(base))).toEqual(['scale']);
});

it('reads a shader again that was rewritten in place, even with its old size and date', async () => {
  const made = await buildWith({ add: 64, scale: 64 });
  const file = join(made.folder, 'scale.spv');
  await utimes(file, 1, 1);
  const later = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => later.mockRestore());
  const before = await indexOf(made);
  const { ctimeMs } = await stat(file);
  while ((await stat(file)).ctimeMs === ctimeMs) {
    await writeFile(file, moduleOf(128));
    await utimes(file, 1, 1);
  }
  expect((await indexOf(made)).changedSince(before)).toEqual(['scale']);
});

it('takes only plain files of SPIR-V, and compares nothing without them', async () => {
  const other = await buildWith({ add: 64 });
  const { build, folder } = await buildWith({}, ['linked', 'text']);
  await symlink(join(other.folder, 'add.spv'), join(folder, 'linked.spv'));
  await writeFile(join(folder, 'text.spv'), 'This is no module, however long it is.');
  expect(await indexShaders(build)).toEqual([]);
  expect((await indexOf(other)).changedSince(await indexOf({ build }))).toBeNull();
});
