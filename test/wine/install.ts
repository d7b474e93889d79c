import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import type { TestProject } from 'vitest/node';
import { dataFolder } from '../../cli/installation.ts';
import { findToolchainFor } from '../../cli/machine/toolchain.ts';
import { createMiniGgml, EDITS } from '../support/mini-ggml.ts';
import { PLACES } from './places.ts';

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

const CRASH_IN_ROLL = {
  'tests/test-backend-ops.cpp': (text: string) =>
    text.replace('case GGML_OP_ROLL: return', '$& *(volatile float*)nullptr +'),
};

/** Makes a Windows of Wine and Node, and cross-compiles what the tests run on it. */
export async function setup({ provide }: TestProject) {
  const display = execa('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], { reject: false });
  const [number] = await once(display.stdout, 'data');
  const env = {
    PATH: String(process.env.PATH),
    HOME: PLACES.prefix,
    LANG: 'C.UTF-8',
    DISPLAY: `:${String(number).trim()}`,
    WINEPREFIX: PLACES.prefix,
    WINEDEBUG: '-all',
    // Wine would offer to download .NET and a browser, add itself to the desktop's menus, and hold
    // a crashed program in its debugger, whatever the program's error mode.
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe,winedbg.exe=',
  };
  const wine = execa({ env, extendEnv: false, stdio: 'ignore' });
  async function tearDown() {
    await wine({ reject: false })`wineserver --kill`;
    display.kill();
    await display;
  }
  const work = [boot(wine), installNode(), buildPrograms(), bundleRunner()];
  await Promise.allSettled(work);
  await Promise.all(work).catch((error) => tearDown().then(() => Promise.reject(error)));
  provide('wine', env);
  return tearDown;
}

async function boot(wine) {
  await mkdir(PLACES.prefix, { recursive: true });
  // Else Windows would boot again for each program.
  await wine`wineserver --persistent=300`;
  // Node refuses Windows 7, which Wine 8 is at first.
  await wine`wine winecfg -v win10`;
}

async function installNode() {
  if (existsSync(join(PLACES.node, 'node.exe'))) return;
  const from = ['--override-channels', '--channel', 'conda-forge', '--platform', 'win-64'];
  await execa('micromamba', ['create', '--yes', '--prefix', PLACES.node, ...from, 'nodejs=20']);
}

/** Warnings in the probe and the layer are errors here, unlike in the build that an agent makes. */
async function buildPrograms() {
  const { PATH } = process.env;
  const toolchain = await findToolchainFor('win32-x64', dataFolder(process.env), { PATH });
  if ('problem' in toolchain) throw new Error(toolchain.problem);
  async function cmake(source: string, folder: string, ...flags: string[]) {
    await execa`cmake -S ${source} -B ${folder} -G Ninja ${toolchain.cmakeArgs} ${flags}`;
    await execa`cmake --build ${folder}`;
  }
  await rm(PLACES.ggmlSource, { recursive: true, force: true });
  const ggml = await createMiniGgml(PLACES.ggmlSource);
  await ggml.edit({ ...EDITS.breakScale, ...CRASH_IN_ROLL });
  await Promise.all([
    cmake(beside('programs'), PLACES.programs),
    cmake(ggml.folder, PLACES.ggml, `-DCMAKE_CXX_FLAGS=-I${beside('programs/posix')}`),
  ]);
}

async function bundleRunner() {
  await build({
    entryPoints: [beside('programs/run-process.ts')],
    outfile: PLACES.runProcess,
    bundle: true,
    banner: { js: "const require = process.getBuiltinModule('module').createRequire('C:/');" },
    platform: 'node',
    format: 'esm',
  });
}
