import { readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { libcOf } from '../../agent/devices/abi.ts';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { localTransport } from '../../agent/transports/local.ts';
import { LabError } from '../../core/errors.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { toolFolders } from '../machine/toolchain.ts';
import { findDistribution } from './distribution.ts';
import { fitToGlibc } from './older-glibc.ts';
import { downloadPrivately, extractPackages } from './private-apt.ts';
import { runProgram, tryProgram } from './run-program.ts';
import type { Machine } from './this-machine.ts';

const PACKAGES = ['mesa-vulkan-drivers', 'mesa-drm-shim'];

/** Makes one flat folder of a newer Mesa's drivers, their manifests, and the libraries that they need. */
export async function unpackMesa(dataFolder: string, machine: Machine): Promise<void> {
  const distribution = await findDistribution(machine);
  const suite = distribution.newestSuite;
  const target = toolFolders(dataFolder).mesa;
  machine.say(`Unpacking Mesa from ${suite} into ${target}`);
  await makeAtomically(target, async (folder, scratch) => {
    const download = { distribution, suite, what: 'closure', names: PACKAGES } as const;
    const files = await downloadPrivately(download, scratch, machine);
    const root = join(scratch, 'root');
    await extractPackages(await withoutInstalled(files, machine), root, machine);
    await rename(await libraryFolderIn(root), folder);
    await fitLibraries(folder, machine);
    await writeManifests(join(root, 'usr/share/vulkan/icd.d'), folder);
    await requireLoadable(join(folder, 'libvulkan_lvp.so'), machine);
  });
}

/**
 * The folder comes first on a program's library path, so it must hold nothing older than the system
 * has. Nor can it hold a C library, which works only with its own dynamic loader.
 */
async function withoutInstalled(files: string[], { env }: Machine): Promise<string[]> {
  const needed: string[] = [];
  for (const file of files.filter((path) => path.endsWith('.deb'))) {
    const [name = '', version = '', arch] = decodeURIComponent(basename(file, '.deb')).split('_');
    if (name === 'libc6') continue;
    const status = await tryProgram('dpkg-query', ['--status', `${name}:${arch}`], { env });
    const installed = /^Status: .* installed$.*?^Version: (\S+)/ms.exec(status.stdout)?.[1] ?? '';
    const isNewer = await tryProgram('dpkg', ['--compare-versions', version, 'gt', installed], {
      env,
    });
    if (isNewer.ok || PACKAGES.includes(name)) needed.push(file);
  }
  return needed;
}

/** Such as `usr/lib/x86_64-linux-gnu`. */
export async function libraryFolderIn(root: string): Promise<string> {
  const lib = join(root, 'usr', 'lib');
  const name = (await readdir(lib)).find((entry) => entry.includes('-linux-'));
  if (!name) throw new LabError('The packages that apt gave hold no library.');
  return join(lib, name);
}

async function fitLibraries(folder: string, { env }: Machine): Promise<void> {
  const libc = await libcOf(localTransport(hostVariables(env)));
  const minor = Number(libc?.split('.')[1]);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const library = await readFile(join(folder, entry.name));
    if (fitToGlibc(library, minor)) await writeFile(join(folder, entry.name), library);
  }
}

/** Under names without a CPU, and for the libraries beside them. */
async function writeManifests(packaged: string, folder: string): Promise<void> {
  for (const name of await readdir(packaged)) {
    const manifest = await readFile(join(packaged, name), 'utf8');
    await writeFile(
      join(folder, name.replace(/\..*/, '.json')),
      manifest.replace(/"[^"]*(libvulkan_\w+\.so)"/, '"./$1"'),
    );
  }
}

/** The Vulkan loader would pass over a driver that can't be loaded, and say nothing. */
async function requireLoadable(library: string, { env }: Machine): Promise<void> {
  const report = await runProgram('ldd', ['--function-relocs', library], {
    env: { ...env, LC_ALL: 'C', LD_LIBRARY_PATH: dirname(library) },
  });
  const lacking = /.*(not found|undefined symbol).*/.exec(report)?.[0];
  if (lacking) throw new LabError(`That Mesa is too new for this system: ${lacking.trim()}`);
}
