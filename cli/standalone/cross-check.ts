import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { buildFolderOf } from '../../agent/bundles/build/cmake-cache.ts';
import type { CombineSides, SidePrograms } from '../../agent/suites/run-suite.ts';
import { isSourceOf, type TestChange } from '../../core/cases/test-change.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import type { JobFacts, SuiteSpec } from '../../core/engine/suite.ts';
import { checksCases } from '../../core/suites/registry.ts';
import { sha256Of } from '../../filesystem/checksum.ts';
import { ggmlLibraries } from './binaries.ts';

/** What two builds, and their sources where those are found, show of a change to the tests. */
export async function testChangesBetween(
  programs: Required<SidePrograms>,
  { testsOnly = false },
): Promise<Pick<JobFacts, 'testChange' | 'removedTools'>> {
  if (programs.base.tools) {
    const had = Object.keys(programs.base.tools);
    return { removedTools: had.filter((tool) => !programs.head.tools?.[tool]) };
  }
  if (programs.base.file === programs.head.file) return {};
  const [base, head] = await Promise.all([sourcesOf(programs.base), sourcesOf(programs.head)]);
  if (!base || !head || (base.tests && isDeepStrictEqual(base.tests, head.tests))) return {};
  const testChange: TestChange = {
    withBackend: !testsOnly,
    sameHeaders: Boolean(base.headers?.length) && isDeepStrictEqual(base.headers, head.headers),
    onlyAddsCases: false,
    toleranceEdits: [],
  };
  return { testChange };
}

/** Without the sources, nothing shows whether two programs hold their cases to one standard. */
export async function notesOnUnknownTests({
  base,
  head,
}: Required<SidePrograms>): Promise<string[]> {
  if (base.tools || base.file === head.file) return [];
  if ((await sourcesOf(base)) && (await sourcesOf(head))) return [];
  if ((await sha256Of(base.file)) === (await sha256Of(head.file))) return [];
  return [
    "The programs' sources were not found, so changes to the tests are judged by their lists of cases alone, and a raised tolerance would go unseen. Name build folders whose sources are in place, or use `vklab run`.",
  ];
}

/** Has the loader give one side's program the other side's libraries. Nothing is built. */
export function combinerOf(
  { base, head }: SidePrograms,
  spec: SuiteSpec,
): CombineSides | undefined {
  if (!base || !checksCases(spec)) return undefined;
  const programs = { base, head };
  const sameHeaders = spec.policy.testChange?.sameHeaders;
  return async (tests) => {
    if (!sameHeaders) return { problem: 'the two builds may not have the same headers' };
    const backend = programs[tests === 'base' ? 'head' : 'base'];
    const libraries = await ggmlLibraries(backend);
    const inherited = backend.env.LD_LIBRARY_PATH ?? process.env.LD_LIBRARY_PATH ?? [];
    const path = [...new Set(libraries.map((library) => dirname(library))), inherited].flat();
    const env = { ...backend.env, LD_LIBRARY_PATH: path.join(':') };
    const combined = { ...backend, file: programs[tests].file, env };
    // A backend that is linked in, or loaded from beside the program, would stay the program's own.
    const isSwapped =
      libraries.some((library) => basename(library).includes('vulkan')) &&
      isDeepStrictEqual((await ggmlLibraries(combined)).sort(), libraries.toSorted());
    return isSwapped ? combined : { problem: "one program cannot load the other's libraries" };
  };
}

/** Each file's path and checksum, or null if any was edited after the program was built. */
type Checksums = string[] | null;

/** The folder that a program's build was configured from, if that build is still around it. */
export async function sourceFolderOf({ file }: Program): Promise<string | undefined> {
  const build = buildFolderOf(file);
  const cache = build && (await readFile(join(build, 'CMakeCache.txt'), 'utf8').catch(() => ''));
  return /^CMAKE_HOME_DIRECTORY:\w+=(.+?)\r?$/m.exec(cache ?? '')?.[1];
}

async function sourcesOf(program: Program): Promise<Record<'tests' | 'headers', Checksums> | null> {
  const { file } = program;
  const source = await sourceFolderOf(program);
  if (!source) return null;
  const { mtimeMs: builtAt } = await stat(file);
  const checksums = async (paths: string[]): Promise<Checksums> => {
    const sums: string[] = [];
    for (const path of paths) {
      if ((await stat(join(source, path))).mtimeMs > builtAt) return null;
      sums.push(`${path} ${await sha256Of(join(source, path))}`);
    }
    return sums;
  };
  const target = basename(file, '.exe');
  const tests = (await filesIn(source, ['tests'])).filter((path) => isSourceOf(target, path));
  if (tests.length === 0) return null;
  const headers = await filesIn(source, ['include', 'ggml/include']);
  return { tests: await checksums(tests), headers: await checksums(headers) };
}

async function filesIn(source: string, folders: string[]): Promise<string[]> {
  const paths: string[] = [];
  for (const folder of folders) {
    const entries = await readdir(join(source, folder), { withFileTypes: true }).catch(() => []);
    paths.push(...entries.filter((it) => it.isFile()).map(({ name }) => `${folder}/${name}`));
  }
  return paths.sort();
}
