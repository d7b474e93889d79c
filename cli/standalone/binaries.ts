import { existsSync, statSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { executableName } from '../../agent/platforms/program-paths.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import { InputError } from '../../core/errors.ts';

/** Where a build folder keeps it, under single- and multi-configuration generators. */
const PLACES = ['', 'bin', join('bin', 'Release'), join('build', 'bin')];

/** The program that a path names: itself, or the one of that name inside a build folder. */
export function findBinary(path: string, name = 'test-backend-ops'): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) {
    const onPath = which.sync(path, { nothrow: true });
    if (onPath) return resolve(onPath);
    throw new InputError(`${path} does not exist.`);
  }
  const file = stats.isDirectory() ? findInFolder(path, name) : resolve(path);
  if (!which.sync(file, { nothrow: true })) throw new InputError(`${file} is not executable.`);
  return file;
}

/** The `llama-bench` that a path means: in that folder, beside that `test-backend-ops`, or itself. */
export function findModelBench(path: string): string {
  const isBeside = basename(path).startsWith('test-backend-ops');
  const place = isBeside ? dirname(findBinary(path)) : path;
  if (programIn(place, 'test-backend-ops') && !programIn(place, 'llama-bench')) {
    throw new InputError(
      `${place} has no llama-bench. --model-ops times a model's ops without it.`,
    );
  }
  return findBinary(place, 'llama-bench');
}

export function programIn(folder: string, name: string): string | undefined {
  return PLACES.map((place) => resolve(folder, place, executableName(name))).find(existsSync);
}

function findInFolder(folder: string, program: string): string {
  const file = programIn(folder, program);
  if (file) return file;
  throw new InputError(`${folder} is a folder with no ${program} in it or in its bin folder.`);
}

/**
 * A copied binary still loads the libraries of the folder that it was built in. Base would then
 * run head's code, and every regression would look pre-existing.
 */
export async function refuseSharedLibraries(base: Program, head: Program): Promise<void> {
  if ((await realpath(base.file)) === (await realpath(head.file))) return;
  const [ofBase, ofHead] = await Promise.all([ggmlLibraries(base), ggmlLibraries(head)]);
  const shared = ofBase.filter((library) => ofHead.includes(library));
  if (shared.length === 0) return;
  const worst = shared.find((library) => basename(library).includes('vulkan')) ?? shared[0];
  throw new InputError(
    `Base and head would both load ${worst}, and so run the same code. Build each in a folder of ` +
      'its own, or make bin/ relocatable with -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON ' +
      '-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=BUILD/bin before you copy it.',
  );
}

/** Empty for a script or a static binary, and on Windows, which looks beside the program first. */
export async function ggmlLibraries({ file, env }: Program): Promise<string[]> {
  const { stdout = '' } = await execa('ldd', [file], { env, reject: false });
  const paths = [...stdout.matchAll(/^\s*libggml\S* => (.+) \(0x/gm)].flatMap(
    ([, path]) => path ?? [],
  );
  return Promise.all(paths.map((path) => realpath(path)));
}
