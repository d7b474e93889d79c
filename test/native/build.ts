import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { dataFolder } from '../../cli/installation.ts';
import { findToolchain } from '../../cli/machine/toolchain.ts';

const SOURCES = fileURLToPath(new URL('.', import.meta.url));

export const BUILDS = join(dataFolder(process.env), 'native-tests');

const FLAGS = {
  plain: '',
  sanitized: '-g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS',
};
export const FLAVOURS = Object.keys(FLAGS);

/** Warnings are errors here, unlike in the build that an agent makes. */
export async function setup() {
  const { cmakeArgs } = await findToolchain(dataFolder(process.env));
  await Promise.all(
    FLAVOURS.map(async (flavour) => {
      const folder = join(BUILDS, flavour);
      const flags = ['-G', 'Ninja', `-DCMAKE_CXX_FLAGS=${FLAGS[flavour]}`, ...cmakeArgs];
      await execa('cmake', ['-S', SOURCES, '-B', folder, ...flags]);
      await execa('cmake', ['--build', folder]);
    }),
  );
  for (const file of await readdir(join(SOURCES, 'shaders'))) {
    const output = join(BUILDS, file.replace('.comp', '.spv'));
    await execa('glslc', ['--target-env=vulkan1.2', join(SOURCES, 'shaders', file), '-o', output]);
  }
}
