import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import type { SidePrograms } from '../../agent/suites/run-suite.ts';
import { isSourceOf } from '../../core/cases/test-change.ts';
import { isHostCode, UNKNOWN_CHANGE, wideningReasonOf } from '../../core/cases/widening.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import { sameVariables } from '../../core/variables.ts';
import { sha256Of } from '../../filesystem/checksum.ts';
import { ggmlLibraries } from './binaries.ts';
import { sourceFolderOf } from './cross-check.ts';

type Sides = Required<SidePrograms>;

/** Why two builds may differ in cases whose traces are equal. Null if they can't. */
export async function wideningReasonBetween(sides: Sides): Promise<string | null> {
  if (!sameVariables(sides.base.env, sides.head.env)) return 'the sides have different variables';
  const [base, head] = await Promise.all([sourceFolderOf(sides.base), sourceFolderOf(sides.head)]);
  if (base && head && base !== head)
    return reasonInSources(sides, base, head).catch(() => UNKNOWN_CHANGE);
  const [before, after] = await Promise.all([checksumOf(sides.base), checksumOf(sides.head)]);
  return before === after ? null : 'the builds have no source folders of their own to compare';
}

async function checksumOf(program: Program): Promise<string> {
  const files = [program.file, ...(await ggmlLibraries(program))];
  return (await Promise.all(files.map((file) => sha256Of(file)))).join();
}

const BUILT_FROM = ['CMakeLists.txt', 'cmake', 'ggml', 'include', 'src', 'tests'];

async function reasonInSources(sides: Sides, base: string, head: string): Promise<string | null> {
  const diff = async (path: string, ...flags: string[]): Promise<string> => {
    const files = [base, head].map((side) => join(side, path));
    if (!files.some(existsSync)) return '';
    const plain = ['--no-index', '--no-color', '--no-ext-diff', '--text'];
    const operands = files.map((file) => (existsSync(file) ? file : '/dev/null'));
    const result = await execa('git', ['diff', ...plain, ...flags, ...operands], { reject: false });
    // It exits with 1 both for a difference, which it prints, and for a file that it can't read.
    if (result.failed && (result.exitCode !== 1 || result.stdout === '')) throw result;
    return result.stdout;
  };
  const listings = await Promise.all(
    BUILT_FROM.map((path) => diff(path, '--name-status', '--no-renames', '-z')),
  );
  const named = listings.flatMap((text) => text.split('\0').filter((_, at) => at % 2 === 1));
  const paths = named.map((path) =>
    path.slice((path.startsWith(`${head}/`) ? head : base).length + 1),
  );
  if (await isEditedSinceBuild(sides.head, head, paths)) return UNKNOWN_CHANGE;
  const target = basename(sides.head.file);
  const diffOf = async (some: string[]): Promise<string> =>
    (await Promise.all(some.map((path) => diff(path, '-U2')))).join('\n');
  const hostDiff = await diffOf(paths.filter(isHostCode));
  const testDiff = await diffOf(paths.filter((path) => isSourceOf(target, path)));
  return wideningReasonOf({ paths, target, hostDiff, testDiff });
}

async function isEditedSinceBuild(
  program: Program,
  source: string,
  paths: string[],
): Promise<boolean> {
  const latestOf = async (files: string[]): Promise<number> => {
    const entries = await Promise.all(files.filter(existsSync).map((file) => stat(file)));
    return Math.max(...entries.map(({ mtimeMs }) => mtimeMs));
  };
  const builtAt = await latestOf([program.file, ...(await ggmlLibraries(program))]);
  return (await latestOf(paths.map((path) => join(source, path)))) > builtAt;
}
