// Builds mutants of a checkout of ggml, and always puts its source back.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { cp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { readBuildGraph } from '../../../agent/bundles/build/ninja-graph.ts';
import { dataFolder } from '../../../cli/installation.ts';
import { machineBuildTools } from '../../../cli/machine/build-tools.ts';
import { prepareSample } from '../../../cli/sample/repository.ts';
import { DEFAULT_CONFIG } from '../../../core/config/config.ts';

const LIBRARY = 'libggml-vulkan.so';

/** The number of the host mutant that is switched on stands after this, in the library's bytes. */
const MARK = 'VKLAB-MUTANT-';
const SWITCH = `static volatile char mutant_mark[] = "${MARK}000000";
static bool is_mutant(int wanted) {
    int number = 0;
    for (int place = ${MARK.length}; mutant_mark[place]; place++) number = 10 * number + mutant_mark[place] - '0';
    return number == wanted;
}
`;

/** A build of the sample's ggml that only this benchmark uses. */
export async function sampleWorkspace() {
  const folder = join(dataFolder(process.env), 'mutants');
  const [source, build] = [join(folder, 'source'), join(folder, 'build')];
  const { repo, base } = await prepareSample(dataFolder(process.env));
  if (!existsSync(source)) await execa('git', ['clone', '--branch', base, repo, source]);
  // A run that was killed may have left a mutant.
  await execa('git', ['-C', source, 'checkout', '.']);
  const { toolchain } = await machineBuildTools(process.env, new AbortController().signal);
  await execa('cmake', [
    ...['-S', source, '-B', build, '-G', 'Ninja', '-DCMAKE_BUILD_TYPE=Release'],
    ...[
      '-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON',
      ...toolchain.cmakeArgs,
      ...DEFAULT_CONFIG.build.cmakeArgs,
    ],
  ]);
  return build;
}

export function sourceOf(build) {
  return /^CMAKE_HOME_DIRECTORY:\w+=(.+)$/m.exec(
    readFileSync(join(build, 'CMakeCache.txt'), 'utf8'),
  )[1];
}

/** Builds with these texts in place of their files, and copies `bin` to `to`. Gives what went wrong. */
export async function buildWith(build, texts, to) {
  const paths = Object.keys(texts).map((file) => join(sourceOf(build), file));
  const originals = paths.map((path) => readFileSync(path));
  const restore = () => paths.forEach((path, place) => void writeFileSync(path, originals[place]));
  const interrupted = () => process.exit(130);
  process.once('exit', restore).once('SIGINT', interrupted).once('SIGTERM', interrupted);
  try {
    for (const [place, text] of Object.values(texts).entries()) writeFileSync(paths[place], text);
    const args = ['--build', build, '--target', 'test-backend-ops'];
    const { failed, all } = await execa('cmake', args, { reject: false, all: true });
    // ggml's shader generator prints this, and may still exit with 0.
    if (failed || all.includes('cannot compile')) return all.slice(-2000);
    await fillEmptyDepfiles(build);
    await copyBin(join(build, 'bin'), to);
    return null;
  } finally {
    restore();
    process.off('exit', restore).off('SIGINT', interrupted).off('SIGTERM', interrupted);
  }
}

/** Ninja would compile the shaders that this glslc can't build again for each mutant. */
async function fillEmptyDepfiles(build) {
  for (const { outputs, depfile } of readBuildGraph(build).customSteps) {
    const file = depfile && resolve(build, depfile);
    if (file && existsSync(file) && statSync(file).size === 0)
      await writeFile(file, `${outputs[0]}:\n`);
  }
}

async function copyBin(from, to) {
  await rm(to, { recursive: true, force: true });
  await cp(from, to, { recursive: true, verbatimSymlinks: true });
}

function replaced(text, { index, original }, replacement) {
  return text.slice(0, index) + replacement + text.slice(index + original.length);
}

const textOf = (build, file) => readFileSync(join(sourceOf(build), file), 'utf8');

export function buildShaderMutant(build, mutant, to) {
  const text = replaced(textOf(build, mutant.file), mutant, mutant.replacement);
  return buildWith(build, { [mutant.file]: text }, to);
}

/** One build holds all the host mutants, each switched off. No two may be on one line. */
export function buildHostMutants(build, mutants, to) {
  const texts = {};
  for (const mutant of mutants.toSorted((a, b) => b.index - a.index)) {
    const { file, original, replacement } = mutant;
    const choice = `(is_mutant(${mutants.indexOf(mutant) + 1}) ? ${replacement} : ${original})`;
    texts[file] = replaced(texts[file] ?? textOf(build, file), mutant, choice);
  }
  const guarded = `#ifndef HAS_MUTANTS\n#define HAS_MUTANTS\n${SWITCH}#endif\n`;
  for (const file of Object.keys(texts)) texts[file] = guarded + texts[file];
  return buildWith(build, texts, to);
}

/** A variable would be simpler, but vklab would see that the sides have different ones. */
export async function switchHostMutantOn(from, number, to) {
  await copyBin(from, to);
  const library = await realpath(join(to, LIBRARY));
  const bytes = await readFile(library);
  for (let at = bytes.indexOf(MARK); at >= 0; at = bytes.indexOf(MARK, at + 1)) {
    bytes.write(String(number).padStart(6, '0'), at + MARK.length);
  }
  await writeFile(library, bytes);
}

export async function haveOneBackend(first, second) {
  const [a, b] = await Promise.all([first, second].map((bin) => readFile(join(bin, LIBRARY))));
  return a.equals(b);
}
