import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { dataFolder } from '../../cli/installation.ts';
import { findDistribution } from '../../cli/setup/distribution.ts';
import { downloadPrivately } from '../../cli/setup/private-apt.ts';
import { thisMachine } from '../../cli/setup/this-machine.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { startSshd } from './sshd.ts';
import { scratchFolder } from './vklab.ts';

const ROOT = join(dataFolder(process.env), 'arm64-root');

/**
 * Only the kernel's settings could hand every Arm program to qemu. Here `env` does, through which
 * a transport starts them. qemu's default CPU signs pointers, which takes it many times as long.
 */
const TOOLS = {
  uname: '[ "$1" = -m ] && echo aarch64 || exec /bin/uname "$@"',
  env: `for word; do
  shift
  case $program$word in /*) program=found; set -- "$@" qemu-aarch64 -cpu cortex-a72 -L '${ROOT}' ;; esac
  set -- "$@" "$word"
done
exec /usr/bin/env "$@"`,
};

/** An sshd that runs nothing but arm64 programs, under qemu, with lavapipe for arm64 as its GPU. */
export async function startArmBoard() {
  if (!existsSync(ROOT)) await makeAtomically(ROOT, unpackLavapipe);
  const bin = await scratchFolder();
  for (const [name, body] of Object.entries(TOOLS)) {
    await writeFile(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  return startSshd({
    PATH: `${bin}:/usr/bin:/bin`,
    VK_ICD_FILENAMES: join(ROOT, 'usr/share/vulkan/icd.d/lvp_icd.aarch64.json'),
  });
}

/** From this release's archive, with the loader, the C library and all else that it needs. */
async function unpackLavapipe(folder: string, scratch: string) {
  const APT_CONFIG = join(scratch, 'arm64.conf');
  await writeFile(APT_CONFIG, 'APT::Architecture "arm64"; APT::Architectures { "arm64"; };\n');
  const machine = thisMachine();
  const distribution = await findDistribution(machine);
  const suite = distribution.sourceSuites.at(-1);
  const download = { distribution, suite, what: 'closure', names: ['mesa-vulkan-drivers'] };
  const env = { ...machine.env, APT_CONFIG };
  const files = await downloadPrivately(download, scratch, { ...machine, env });
  for (const file of files.filter((path) => path.endsWith('.deb'))) {
    await execa('dpkg-deb', ['--extract', file, folder]);
  }
}
