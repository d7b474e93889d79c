import { readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LabError } from '../../core/errors.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { toolFolders } from '../machine/toolchain.ts';
import { findDistribution } from './distribution.ts';
import { type AptDownload, downloadPrivately, extractPackages } from './private-apt.ts';
import { runProgram } from './run-program.ts';
import type { Machine } from './this-machine.ts';

type NewerPackage = keyof typeof NEWER_PACKAGES;

const NEWER_PACKAGES = {
  headers: { what: 'packages', names: ['libvulkan-dev', 'spirv-headers'] },
  glslc: { what: 'closure', names: ['glslc'] },
} satisfies Record<string, Pick<AptDownload, 'what' | 'names'>>;

/** Unpacks a newer release's packages into the data folder. The system is left as it is. */
export async function unpackNewer(
  name: NewerPackage,
  dataFolder: string,
  machine: Machine,
): Promise<void> {
  const distribution = await findDistribution(machine);
  const download = { ...NEWER_PACKAGES[name], distribution, suite: distribution.newerSuite };
  const target = toolFolders(dataFolder)[name];
  machine.say(`Unpacking ${download.names.join(' and ')} from ${download.suite} into ${target}`);
  await makeAtomically(target, async (folder, scratch) => {
    const files = await downloadPrivately(download, scratch, machine);
    await extractPackages(files, folder, machine);
    if (name === 'glslc') await writeLauncher(folder, machine);
  });
}

/** A newer release's glslc needs that release's C library, so it starts through its own loader. */
async function writeLauncher(folder: string, { env }: Machine): Promise<void> {
  const files = await readdir(folder, { recursive: true });
  const loader = files.find((path) => /^usr\/lib\/[^/]+\/ld[\w-]*\.so\.\d+$/.test(path));
  if (!loader) throw new LabError('The packages that glslc depends on hold no dynamic loader.');
  const script = [
    '#!/bin/sh',
    'here=$(dirname "$0")',
    `exec "$here/${loader}" --library-path "$here/${dirname(loader)}" "$here/usr/bin/glslc" "$@"`,
  ];
  const launcher = join(folder, 'glslc');
  await writeFile(launcher, `${script.join('\n')}\n`, { mode: 0o755 });
  await runProgram(launcher, ['--version'], { env });
}
