import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { InputError, LabError } from '../../core/errors.ts';
import type { Variables } from '../../core/protocol/job.ts';
import type { Toolchain } from '../bundles/toolchain.ts';
import { executableName } from '../bundles/tools.ts';
import { runProcess } from '../platforms/process.ts';

const PROBE = executableName('vklab-probe');

export interface ProbeLocation {
  /** The CMake project. */
  sources: string;
  /** Where built probes are kept. */
  folder: string;
  /** A probe that was built elsewhere, for a host without a compiler or headers. */
  prebuilt: string | undefined;
}

interface Building {
  toolchain: Toolchain;
  env: Variables;
  signal: AbortSignal;
}

/** The probe, if there is one without building it. */
export async function findProbe(location: ProbeLocation): Promise<string | null> {
  if (location.prebuilt) {
    if (existsSync(location.prebuilt)) return resolve(location.prebuilt);
    throw new InputError(`VKLAB_PROBE names ${location.prebuilt}, which does not exist.`);
  }
  const file = await placeOf(location);
  return existsSync(file) ? file : null;
}

/** The probe, built first if these sources never were. Several processes may ask at once. */
export async function ensureProbe(location: ProbeLocation, building: Building): Promise<string> {
  const found = await findProbe(location);
  if (found) return found;
  const file = await placeOf(location);
  await mkdir(dirname(file), { recursive: true });
  const build = await mkdtemp(join(location.folder, 'building-'));
  try {
    // A warning from a compiler that is newer than these sources must not keep a GPU out of the lab.
    const flags = [
      '-G',
      'Ninja',
      '-DVKLAB_WARNINGS_AS_ERRORS=OFF',
      ...building.toolchain.cmakeArgs,
    ];
    await cmake(['-S', location.sources, '-B', build, ...flags], building);
    await cmake(['--build', build, '--target', 'vklab-probe'], building);
    await rename(join(build, 'bin', PROBE), file);
    return file;
  } finally {
    await rm(build, { recursive: true, force: true });
  }
}

async function placeOf({ sources, folder }: ProbeLocation): Promise<string> {
  const entries = await readdir(sources, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  const hash = createHash('sha256');
  for (const path of files.map(({ parentPath, name }) => join(parentPath, name)).sort()) {
    hash.update(`${relative(sources, path)}\0`).update(await readFile(path));
  }
  return join(folder, hash.digest('hex').slice(0, 16), PROBE);
}

async function cmake(args: string[], { env, signal }: Building): Promise<void> {
  const lines: string[] = [];
  const onLine = (line: string): void => void lines.push(line);
  const { code } = await runProcess({ file: 'cmake', args, env, onLine, signal });
  signal.throwIfAborted();
  if (code === 0) return;
  const problem = 'Could not build the probe. `vklab doctor` says what this machine lacks.';
  throw new LabError([problem, ...lines.filter(Boolean).slice(-12)].join('\n'));
}
