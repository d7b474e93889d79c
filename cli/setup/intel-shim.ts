import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { LabError } from '../../core/errors.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { toolFolders } from '../machine/toolchain.ts';
import { shimFile } from '../machine/unpacked-mesa.ts';
import { type Distribution, findDistribution } from './distribution.ts';
import { libraryFolderIn } from './newer-mesa.ts';
import { downloadPrivately, extractPackages, extractSource } from './private-apt.ts';
import { findProgram, runProgram } from './run-program.ts';
import type { Machine } from './this-machine.ts';

/** Plain Python and headers, so those of a newer release work on any. They go after the build. */
const BUILD_PACKAGES = [
  ...['meson', 'python3-mako', 'python3-markupsafe', 'python3-packaging', 'python3-yaml'],
  ...['libdrm-dev', 'libdrm2', 'libexpat1-dev', 'libexpat1'],
];

const MESON_OPTIONS = [
  ...['--buildtype=plain', '--auto-features=disabled', '--wrap-mode=nodownload'],
  ...['-Dtools=drm-shim,intel', '-Dexpat=enabled', '-Dopengl=false', '-Dglx=disabled'],
  ...['-Dgallium-drivers=', '-Dvulkan-drivers=', '-Dplatforms=', '-Dshader-cache=disabled'],
];

/** Mesa's build insists on finding these, though no part of the shim uses them. */
const NO_PARSERS = "[binaries]\nbison = 'true'\nflex = 'true'\n";

const SHIM = join('src', 'intel', 'tools', shimFile('intel'));

/** Builds the one drm-shim that the distribution has no package of, from its source of Mesa. */
export async function buildIntelShim(dataFolder: string, machine: Machine): Promise<void> {
  const distribution = await findDistribution(machine);
  const target = toolFolders(dataFolder).intelShim;
  machine.say(
    `Building Intel's drm-shim from the Mesa of ${distribution.newestSuite} in ${target}`,
  );
  await makeAtomically(target, async (folder, scratch) => {
    const source = await fetchSource(distribution, scratch, machine);
    const tools = await fetchTools(distribution, scratch, machine);
    const ninja = findProgram(['ninja', 'ninja-build'], machine.env) ?? 'ninja';
    const env = {
      // Mesa tries every `python3.N` that it finds, and stops at one of pyenv's that does not run.
      PATH: '/usr/bin:/bin',
      NINJA: ninja,
      PYTHONPATH: join(tools, 'usr/lib/python3/dist-packages'),
      PKG_CONFIG_LIBDIR: join(await libraryFolderIn(tools), 'pkgconfig'),
      PKG_CONFIG_SYSROOT_DIR: tools,
    };
    await writeFile(join(source, 'native.ini'), NO_PARSERS);
    const setup = ['setup', 'build', '--native-file=native.ini', ...MESON_OPTIONS];
    await runProgram('python3', [join(tools, 'usr/bin/meson'), ...setup], { env, cwd: source });
    await runProgram(ninja, ['-C', 'build', SHIM], { env, cwd: source });
    await mkdir(folder);
    await copyFile(join(source, 'build', SHIM), join(folder, shimFile('intel')));
  });
}

async function fetchSource(
  distribution: Distribution,
  scratch: string,
  machine: Machine,
): Promise<string> {
  const suite = distribution.newestSuite;
  const download = { distribution, suite, what: 'source', names: ['mesa'] } as const;
  const files = await downloadPrivately(download, scratch, machine);
  const archive = files.find((file) => /\.orig\.tar\.\w+$/.test(file));
  if (!archive) throw new LabError(`Mesa's source package in ${suite} holds no archive.`);
  const source = join(scratch, 'mesa');
  await extractSource(archive, source, machine);
  return source;
}

async function fetchTools(
  distribution: Distribution,
  scratch: string,
  machine: Machine,
): Promise<string> {
  const suite = distribution.newerSuite;
  const download = { distribution, suite, what: 'packages', names: BUILD_PACKAGES } as const;
  const tools = join(scratch, 'tools');
  await extractPackages(await downloadPrivately(download, scratch, machine), tools, machine);
  return tools;
}
