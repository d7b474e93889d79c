import { existsSync, lstatSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import * as z from 'zod';
import { sha256Of } from '../../../filesystem/checksum.ts';
import { remove, touch } from '../../cache/lru-folders.ts';
import type { BuildEnvironment } from '../../toolchains/workspace.ts';
import {
  carryOver,
  entriesOf,
  NINJA_LOG,
  NINJA_RECORDS,
  readPlainFile,
  removeOutputs,
} from './build-files.ts';
import { SOURCE_FILE, type SourceChanges } from './checkout.ts';
import { sourcesReadByConfigure, traceArgs } from './cmake-trace.ts';
import { type BuildGraph, type CustomStep, readBuildGraph } from './ninja-graph.ts';

const stateSchema = z.object({
  /** The recipe and tools that filled the folder. */
  key: z.string(),
  /** The files and folders that configuring made. */
  configured: z.array(z.string()),
  /** The source files that configuring read. Null when the next build must configure. */
  configureReads: z.array(z.string()).nullable(),
  /** By path, the checksum of each program that the build makes and then runs. */
  generators: z.record(z.string(), z.string()),
});
type BuildState = z.infer<typeof stateSchema>;

/** An external project's cache, and the stamp which says that it has one. */
const EXTERNAL_CONFIGURATION = /\/CMakeCache\.txt$|-stamp\/.*-configure$/;

const MAX_GENERATOR_BYTES = 2 ** 28;

const outputsOf = (steps: CustomStep[]): string[] => steps.flatMap(({ outputs }) => outputs);
const isInBin = (path: string): boolean => path.startsWith('bin/');

/**
 * A kept build folder, which must give what a clean one would. CMake and Ninja track only what a
 * project declares, so this removes whatever else a change could have made stale. A build may be
 * killed between any two of its steps.
 */
export class BuildFolder {
  readonly #environment: BuildEnvironment;
  readonly #build: string;
  /** Where the folder waits while CMake configures an empty one. */
  readonly #aside: string;
  readonly #stateFile: string;
  #state: BuildState;

  constructor(environment: BuildEnvironment, key: string) {
    const { folder, build } = environment.workspace;
    this.#environment = environment;
    this.#build = build;
    this.#aside = join(folder, 'build-aside');
    this.#stateFile = join(folder, 'build-state.json');
    this.#state = { key, configured: [], configureReads: null, generators: {} };
  }

  /** Comes before the checkout, after which nothing would tell what has changed. */
  async prepareFor(changes: SourceChanges): Promise<void> {
    if (existsSync(this.#aside)) {
      await remove(this.#build);
      await rename(this.#aside, this.#build);
    }
    const kept = changes.hasLink ? null : await this.#readState();
    if (!kept) {
      await remove(this.#stateFile);
      await remove(this.#build);
      await mkdir(this.#build);
      return;
    }
    const { onlySourceText, affectedNames, includersOfNewFiles } = changes;
    const isRead = kept.configureReads?.some((name) => affectedNames.has(name));
    await this.#save(onlySourceText && !isRead ? kept : { ...kept, configureReads: null });

    const { source } = this.#environment.workspace;
    await Promise.allSettled(includersOfNewFiles.map((path) => touch(join(source, path))));
    await this.#removeOutputsThatUse([...affectedNames]);
    // The last build may have been stopped before it came to this.
    await this.removeOutputsOfOldGenerators();
  }

  /** Configures an empty folder if there is any need, and then moves in what can be kept. */
  async configure(args: string[], cmake: (args: string[]) => Promise<boolean>): Promise<boolean> {
    if (this.#state.configureReads) return true;
    await rename(this.#build, this.#aside);
    await mkdir(this.#build);
    if (!(await cmake([...args, ...traceArgs(this.#environment.seenAs)]))) return false;

    await remove(this.#stateFile);
    await Promise.all(NINJA_RECORDS.map((name) => remove(join(this.#build, name))));
    const configured = [...(await entriesOf(this.#build)).keys()];
    await removeOutputs(this.#aside, await this.#obsoleteFiles(new Set(configured)));
    await carryOver(this.#aside, this.#build);
    await remove(this.#aside);
    // Each build starts with no `bin`, so what configuring puts there must be put there again.
    const configureReads = configured.some(isInBin)
      ? null
      : sourcesReadByConfigure(this.#environment);
    await this.#save({ ...this.#state, configured, configureReads });
    return true;
  }

  /**
   * Ninja does not run a step again just because the program that it runs was rebuilt. Says
   * whether any output was older than such a program.
   */
  async removeOutputsOfOldGenerators(): Promise<boolean> {
    const graph = readBuildGraph(this.#build);
    const files = await this.#generatedFiles(this.#build, graph);
    const mentioned = new Set(graph.customSteps.flatMap(({ mentions }) => [...mentions]));
    const generators = { ...this.#state.generators };
    let changedAt = 0;
    for (const path of files.filter((file) => mentioned.has(posix.basename(file)))) {
      const file = join(this.#build, path);
      const entry = lstatSync(file);
      const isProgram = entry.isFile() && (entry.mode & 0o100 || path.endsWith('.exe'));
      if (!isProgram || entry.size > MAX_GENERATOR_BYTES) continue;
      const checksum = await sha256Of(file);
      // Installing a program sets its time of modification back.
      if (checksum !== (generators[path] ?? checksum))
        changedAt = Math.max(changedAt, entry.ctimeMs);
      generators[path] = checksum;
    }
    const externals = files.flatMap((path) => /^.*\/(?=build\.ninja$)/.exec(path) ?? []);
    const stale = (changedAt > 0 ? files : [])
      .filter((path) => !generators[path] && !externals.some((folder) => path.startsWith(folder)))
      .filter((path) => lstatSync(join(this.#build, path)).mtimeMs < changedAt);
    await removeOutputs(this.#build, stale);
    await this.#save({ ...this.#state, generators });
    return stale.length > 0;
  }

  /**
   * Ninja repeats a step whose dependency file is empty in every build. ggml has one for each shader
   * that this glslc has no extension for. This trusts the folder, so it is not for untrusted builds.
   */
  async fillEmptyDepfiles(): Promise<void> {
    for (const { outputs, depfile } of readBuildGraph(this.#build).customSteps) {
      const file = depfile && resolve(this.#build, depfile);
      if (file && readPlainFile(file, 0)) await writeFile(file, `${outputs[0]}:\n`);
    }
  }

  /** No list says which step wrote which file, so they all go together. */
  async removeGenerated(): Promise<void> {
    const graph = readBuildGraph(this.#build);
    const files = await this.#generatedFiles(this.#build, graph);
    await removeOutputs(this.#build, [...outputsOf(graph.customSteps), ...files]);
  }

  /** A step may read any file that it mentions, whatever it declares or reports. */
  async #removeOutputsThatUse(changed: string[]): Promise<void> {
    const graph = readBuildGraph(this.#build);
    const { compiled, customSteps } = graph;
    const stepsUsing = (names: string[]): CustomStep[] =>
      customSteps.filter(({ mentions }) => names.some((name) => mentions.has(name)));
    // With another script or list, a step may no longer write a file that it did not declare.
    if (stepsUsing(changed.filter((name) => !SOURCE_FILE.test(name))).length > 0) {
      const declared = new Set(outputsOf(customSteps));
      const generated = await this.#generatedFiles(this.#build, graph);
      if (generated.some((path) => !declared.has(path))) return this.removeGenerated();
    }
    // These are linked anew in each build.
    const programs = [...compiled].filter(isInBin).map((path) => posix.basename(path));
    await removeOutputs(this.#build, outputsOf(stepsUsing([...changed, ...programs])));
  }

  /** What the folder that was set aside holds, and the new configuration would not lead to. */
  async #obsoleteFiles(configured: Set<string>): Promise<string[]> {
    const [old, fresh] = [readBuildGraph(this.#aside), readBuildGraph(this.#build)];
    const generated = await this.#generatedFiles(this.#aside, old);
    const lost = this.#state.configured.filter((path) => !configured.has(path));
    const definitions = new Set(fresh.customSteps.map(({ definition }) => definition));
    const keepsGenerated =
      old.customSteps.every(({ definition }) => definitions.has(definition)) &&
      !lost.some((folder) => generated.some((path) => path.startsWith(`${folder}/`)));
    return [
      // If it looked older than a CMake file, Ninja would configure again.
      'build.ninja',
      ...lost,
      ...[...old.compiled].filter((path) => !fresh.compiled.has(path)),
      ...generated.filter((path) => !keepsGenerated || EXTERNAL_CONFIGURATION.test(path)),
    ];
  }

  /** All that custom steps have written, declared or not, and that outlasts a build. */
  async #generatedFiles(folder: string, { compiled }: BuildGraph): Promise<string[]> {
    const known = new Set([...this.#state.configured, ...compiled, ...NINJA_RECORDS]);
    const entries = [...(await entriesOf(folder))];
    return entries.flatMap(([path, it]) =>
      it.isDirectory() || known.has(path) || isInBin(path) ? [] : path,
    );
  }

  /** Null when nothing in the folder can be trusted. */
  async #readState(): Promise<BuildState | null> {
    try {
      const state = stateSchema.parse(JSON.parse(await readFile(this.#stateFile, 'utf8')));
      // After the clock was set back, no edit would look newer than what was built from it.
      await writeFile(this.#stateFile, JSON.stringify(state));
      const log = lstatSync(join(this.#build, NINJA_LOG), { throwIfNoEntry: false });
      const isInOrder = log && log.mtimeMs <= lstatSync(this.#stateFile).mtimeMs;
      return isInOrder && state.key === this.#state.key ? state : null;
    } catch {
      return null;
    }
  }

  #save(state: BuildState): Promise<void> {
    this.#state = state;
    return writeFile(this.#stateFile, JSON.stringify(state));
  }
}
