import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { InputError, LabError } from '../../core/errors.ts';
import type { Variables } from '../../core/variables.ts';
import { renameUnlessPresent } from '../../filesystem/atomic-write.ts';
import { makeTemporaryFolder, temporaryVariables } from '../../filesystem/temporary-folders.ts';
import { toolSafePath } from '../../filesystem/tool-safe-path.ts';
import { runProcess } from '../platforms/process.ts';
import { executableName } from '../platforms/program-paths.ts';
import type { Toolchain } from './toolchain.ts';

/** The folder of the built layer, or why there is none. */
export type LayerLocation = { folder: string } | { problem: string };

export interface NativeParts {
  probe: string;
  layer: LayerLocation;
}

/** What each part's CMake target leaves in the build folder, and the variable for a prebuilt one. */
export const NATIVE_PARTS = {
  probe: { product: join('bin', 'vklab-probe'), variable: 'VKLAB_PROBE' },
  layer: { product: 'layer', variable: 'VKLAB_LAYER' },
};

export interface NativeLocation {
  part: keyof typeof NATIVE_PARTS;
  /** The CMake project. */
  sources: string;
  /** Where its builds are kept. */
  folder: string;
  /** One that was built elsewhere, for a host without a compiler or headers. */
  prebuilt: string | undefined;
  /** The `platform` of the toolchain that builds it. */
  platform?: string;
}

interface Building {
  toolchain: Toolchain;
  env: Variables;
  signal: AbortSignal;
}

/** The path of the part, if it is prebuilt or has been built before. */
export async function findNative(location: NativeLocation): Promise<string | null> {
  const { part, prebuilt } = location;
  if (prebuilt) {
    if (existsSync(prebuilt)) return resolve(prebuilt);
    throw new InputError(`${NATIVE_PARTS[part].variable} names ${prebuilt}, which does not exist.`);
  }
  const place = await placeOf(location);
  return existsSync(place) ? place : null;
}

/** The path of the part, which is built if these sources are new. Several processes may ask at once. */
export async function ensureNative(location: NativeLocation, building: Building): Promise<string> {
  const found = await findNative(location);
  if (found) return found;
  const { part, sources, folder } = location;
  const place = await placeOf(location);
  await mkdir(dirname(place), { recursive: true });
  const build = await makeTemporaryFolder('building', folder);
  try {
    // A warning from a compiler that is newer than these sources must not keep a GPU out of the lab.
    const flags = [
      '-G',
      'Ninja',
      '-DVKLAB_WARNINGS_AS_ERRORS=OFF',
      ...building.toolchain.cmakeArgs,
    ];
    const inside = { ...building, env: { ...building.env, ...temporaryVariables(build) } };
    await cmake(part, ['-S', toolSafePath(sources), '-B', build, ...flags], inside);
    const make = (...targets: string[]): Promise<void> =>
      cmake(part, ['--build', build, '--target', ...targets], inside);
    // The harness lies beside the layer, which must not be lost where only the harness won't build.
    if (part === 'layer')
      await make('vklab-layer', 'vklab-harness').catch(() => make('vklab-layer'));
    else await make('vklab-probe');
    await renameUnlessPresent(join(build, productOf(location)), place);
    return place;
  } finally {
    await rm(build, { recursive: true, force: true });
  }
}

function productOf({ part, platform }: NativeLocation): string {
  const { product } = NATIVE_PARTS[part];
  return part === 'probe' ? executableName(product, platform) : product;
}

async function placeOf(location: NativeLocation): Promise<string> {
  const { sources, folder, platform = '' } = location;
  const entries = await readdir(sources, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  const hash = createHash('sha256');
  for (const path of files.map(({ parentPath, name }) => join(parentPath, name)).sort()) {
    hash.update(`${relative(sources, path)}\0`).update(await readFile(path));
  }
  return join(folder, hash.digest('hex').slice(0, 16), platform, basename(productOf(location)));
}

async function cmake(part: string, args: string[], { env, signal }: Building): Promise<void> {
  const lines: string[] = [];
  const onLine = (line: string): void => void lines.push(line);
  const { code } = await runProcess({ file: 'cmake', args, env, onLine, signal });
  signal.throwIfAborted();
  if (code === 0) return;
  const problem = `Could not build the ${part}. \`vklab doctor\` says what this machine lacks.`;
  throw new LabError([problem, ...lines.filter(Boolean).slice(-12)].join('\n'));
}
