import { sep } from 'node:path';
import stripAnsi from 'strip-ansi';
import { LogReader } from '../../../core/diagnosis/diagnose.ts';
import type { Finding } from '../../../core/diagnosis/finding.ts';
import { asCmakeWrites, type Workspace } from '../../toolchains/workspace.ts';

/** Lines that blame the machine, whatever else went wrong after them. */
const MACHINE_FAULTS = [
  /No space left on device|Disk quota exceeded|Read-only file system|Input\/output error/,
  /Cannot allocate memory|memory exhausted|: out of memory allocating|LLVM ERROR: out of memory/,
  /not enough space on the disk|paging file is too small|compiler is out of heap space/,
  /Resource temporarily unavailable|Too many open files|Failed to fork process/,
  /(Killed|Terminated) signal terminated program|terminated with signal (9|15)\b/,
  /(^|: )(Killed|Terminated)( \(program \S+\))?$|Subprocess (killed|terminated)|interrupted by user/,
  // How ggml's shader generator reports a glslc that died of a signal.
  /^cannot compile \S+ \(exit code -1\)/,
  /^\S*sh: .*: (command )?not found$|cannot execute .(cc1\w*|as).|cannot find .ld./,
  /No CMAKE_\w+_COMPILER could be found|Could not find compiler set in environment/,
  /is not a full path (to an existing compiler tool|and was not found in the PATH)/,
  /Could NOT find (Vulkan|Threads)\b|configuration file provided by "SPIRV-Headers"/,
  /error: .?(vulkan\/vulkan(_core)?|spirv\/unified1\/spirv)\.h(pp)?.?:? (No such file|file not found)/,
];

/** Lines in which a tool blames the source. A build that fails without one proves nothing. */
const SOURCE_ERROR =
  /\berror( [A-Z]+\d+)?:|^CMake Error|undefined (reference|symbol)|multiple definition|^(Segmentation fault|Aborted)/i;

/** The source text that a compiler shows under its message may say anything. */
const QUOTED_SOURCE = /^\s*\d*\s+\| /;

const NO_NETWORK =
  'A build has no network. Turn off what is downloaded, or name a copy in `build.cmake-args`.';

const MAX_LINES = 20;

/** Reads a build's output for why it failed. */
export class BuildLog {
  /** The first line that blames the machine. */
  fault: string | null = null;
  /** The source files of the shaders that did not compile. */
  readonly brokenShaders = new Set<string>();
  readonly #workspace: Workspace;
  readonly #reader = new LogReader();
  readonly #errors = new Set<string>();
  #downloadFailed = false;
  #inCmakeError = false;
  #inShaderError = false;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  push(raw: string): void {
    const line = this.#withRelativePaths(stripAnsi(raw));
    this.#reader.push(line);
    if (line.trim() === '' || QUOTED_SOURCE.test(line)) return;
    if (MACHINE_FAULTS.some((fault) => fault.test(line))) this.fault ??= line.trim();

    // CMake names the place on one line and gives the message, indented, on the next ones.
    this.#inCmakeError = /^CMake Error/.test(line) || (this.#inCmakeError && /^\s/.test(line));
    const isError = this.#inCmakeError || SOURCE_ERROR.test(line);
    this.#downloadFailed ||= isError && /download/i.test(line);
    if (isError && this.#errors.size < MAX_LINES) this.#errors.add(line);

    // ggml's generator follows "cannot compile NAME" with glslc's command line.
    const shader = this.#inShaderError && /\S+\.comp\b/.exec(line)?.[0];
    if (shader) this.brokenShaders.add(shader);
    this.#inShaderError = line.startsWith('cannot compile ');
  }

  /** What is wrong with the source, or null when no tool blamed it. */
  finding(): Finding | null {
    if (this.#errors.size === 0) return null;
    const { kind, summary, advice } = this.#reader.diagnosis();
    const explained = kind === 'build-failure';
    return {
      kind: 'build-failure',
      summary: explained ? summary : 'The source does not build.',
      lines: [...this.#errors],
      advice: [...(explained ? advice : []), ...(this.#downloadFailed ? [NO_NETWORK] : [])],
    };
  }

  #withRelativePaths(line: string): string {
    const { source, folder } = this.#workspace;
    const prefixes = [source + sep, folder + sep].flatMap((path) => [path, asCmakeWrites(path)]);
    return prefixes.reduce((rest, prefix) => rest.replaceAll(prefix, ''), line);
  }
}
