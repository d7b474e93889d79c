import { mkdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import which from 'which';
import { scratchFolder } from './vklab.ts';

const PROGRAMS = [
  'git',
  'c++',
  'cmake',
  'ninja',
  'ccache',
  'glslc',
  'bwrap',
  'curl',
  'redis-server',
  'sshd',
  'adb',
  'mksh',
  'toybox',
  'ps',
];

const APT_GET = `
[ "$1" = update ] && exit 0
for word; do
  case $word in
    cmake | redis-server) cp "$BIN/git" "$BIN/$word" ;;
    ninja-build) cp "$BIN/git" "$BIN/ninja" ;;
  esac
done`;

const APT_CACHE = `
shift
for name; do printf '%s:\\n  Installed: (none)\\n  Candidate: 1.0\\n' "$name"; done`;

/**
 * A PATH of scripts that record how they were called, and a data folder with new enough headers.
 * Its apt installs by adding scripts. The Vulkan loader and PostgreSQL are the real ones.
 */
export async function standInMachine({
  without = [] as string[],
  lavapipe = '1.4.305',
  ...traits
} = {}) {
  const folder = await scratchFolder();
  const bin = join(folder, 'bin');
  const dataFolder = join(folder, 'data');
  const record = join(folder, 'calls');
  const script = (name: string, body = '') => {
    const note = `echo "${name} $*" >> '${record}'`;
    return writeFile(join(bin, name), `#!/bin/sh\nBIN='${bin}'\n${note}\n${body}\n`, {
      mode: 0o755,
    });
  };

  await mkdir(bin);
  await writeFile(record, '');
  for (const name of ['env', 'cp', 'mkdir']) await symlink(await which(name), join(bin, name));
  for (const name of PROGRAMS) await script(name);
  await script('apt-get', `[ "$DEBIAN_FRONTEND" = noninteractive ] || exit 9\n${APT_GET}`);
  await script('apt-cache', APT_CACHE);
  await script('sudo', '[ "$1" = -n ] && shift\nexec "$@"');
  await symlink(await which('true'), join(bin, 'true'));
  for (const name of without) await rm(join(bin, name));
  await writeHeaders(dataFolder, 400);

  const shared = join(folder, 'share');
  await mkdir(join(shared, 'vulkan/icd.d'), { recursive: true });
  const manifest = JSON.stringify({ ICD: { api_version: lavapipe } });
  await writeFile(join(shared, 'vulkan/icd.d/lvp_icd.json'), manifest);

  const said: string[] = [];
  const env = { PATH: bin, VKLAB_DATA_DIR: dataFolder, XDG_DATA_DIRS: `${shared}:/usr/share` };
  const say = (line: string) => void said.push(line);
  return {
    machine: { env, isRoot: true, hasTerminal: false, say, ...traits },
    bin,
    dataFolder,
    said,
    script,
    calls: async (name: string) =>
      (await readFile(record, 'utf8')).split('\n').filter((line) => line.startsWith(`${name} `)),
  };
}

export async function writeHeaders(dataFolder: string, revision: number) {
  const folder = join(dataFolder, 'tools/headers/usr/include/vulkan');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'vulkan_core.h'), `#define VK_HEADER_VERSION ${revision}\n`);
}
