import { availableParallelism } from 'node:os';
import prettyMilliseconds from 'pretty-ms';
import type { Finding } from '../../../core/diagnosis/finding.ts';
import { LabError } from '../../../core/errors.ts';
import { temporaryVariables } from '../../../filesystem/temporary-folders.ts';
import { remove } from '../../cache/lru-folders.ts';
import {
  asCmakeWrites,
  type BuildEnvironment,
  type Workspace,
} from '../../toolchains/workspace.ts';
import { BuildLog } from './build-log.ts';
import { checkOut } from './checkout.ts';
import { cacheVariables } from './compiler-caches.ts';
import type { GitContext } from './git.ts';
import { installCachingGlslc } from './glslc-cache.ts';
import { BuildFolder } from './incremental-build.ts';

export interface Compilation extends BuildEnvironment {
  repository: GitContext;
  tree: string;
  /** A hash of the recipe and the tools. */
  key: string;
  cmakeArgs: string[];
  targets: string[];
  /** What a trusted build shares with later ones. */
  trusted?: { compilerCaches: string };
  timeLimitMs: number;
  log: (line: string) => void;
  onStep: (steps: { done?: number; total?: number }) => void;
  /** Given the source files of the shaders that did not compile, however the build ended. */
  onBrokenShaders?: (shaders: Set<string>) => Promise<void>;
  signal: AbortSignal;
}

/** A proxy of this kind does not exist, so CMake, curl, wget and git give up before they connect. */
const DEAD_PROXY = 'builds-have-no-network://vklab';

/** What a build downloaded would not be part of the tree, and could differ between the sides. */
const OFFLINE = {
  all_proxy: DEAD_PROXY,
  http_proxy: DEAD_PROXY,
  https_proxy: DEAD_PROXY,
  GIT_ALLOW_PROTOCOL: 'file',
  npm_config_offline: 'true',
};

/**
 * Leaves the targets and their libraries, and nothing else, in the workspace's `bin`. Gives the reason
 * when the source does not build, and throws a LabError when the machine is at fault.
 */
export async function compile(compilation: Compilation): Promise<Finding | null> {
  const { workspace, seenAs, repository, tree, key, cmakeArgs } = compilation;
  const folder = new BuildFolder(compilation, [key, seenAs.folder].join(' '));
  await checkOut(workspace, repository, tree, (changes) => folder.prepareFor(changes));
  // Linking again is quick, and no library of another tree can stay behind.
  await remove(workspace.bin);
  const timeLimit = AbortSignal.timeout(compilation.timeLimitMs);
  const configureLog = new BuildLog(seenAs);
  const cmake = cmakeRunner(compilation, configureLog, timeLimit);
  const configure = async (args: string[]): Promise<boolean> =>
    cmake([...args, ...(await installCachingGlslc(compilation, cmakeArgs))]);
  if (!(await folder.configure(configureArgs(seenAs, cmakeArgs), configure))) {
    return findingIn(configureLog);
  }
  let failedLog = await runNinja(compilation, folder, timeLimit);
  if (await folder.removeOutputsOfOldGenerators()) {
    compilation.log('vklab: a generator has changed, so what it made is built again');
    failedLog = await runNinja(compilation, folder, timeLimit);
    await folder.removeOutputsOfOldGenerators();
  }
  if (failedLog) return findingIn(failedLog);
  if (compilation.trusted) await folder.fillEmptyDepfiles();
  return null;
}

/** Gives the log of a build that failed. */
async function runNinja(
  compilation: Compilation,
  folder: BuildFolder,
  timeLimit: AbortSignal,
): Promise<BuildLog | null> {
  const { seenAs, targets, transport } = compilation;
  const jobs = transport.env.CMAKE_BUILD_PARALLEL_LEVEL ?? String(availableParallelism());
  const buildLog = new BuildLog(seenAs);
  const cmake = cmakeRunner(compilation, buildLog, timeLimit);
  try {
    const built = await cmake([
      '--build',
      seenAs.build,
      '--target',
      ...targets,
      '--parallel',
      jobs,
    ]);
    return built ? null : buildLog;
  } finally {
    await compilation.onBrokenShaders?.(buildLog.brokenShaders);
    // On a full disk, ggml's generator writes half of a file and succeeds.
    if (buildLog.fault && !timeLimit.aborted && !compilation.signal.aborted) {
      await folder.removeGenerated();
      if (compilation.trusted) await remove(compilation.trusted.compilerCaches);
    }
  }
}

function findingIn(buildLog: BuildLog): Finding {
  if (buildLog.fault)
    throw new LabError(`The build failed because of this machine: ${buildLog.fault}`);
  const finding = buildLog.finding();
  if (finding) return finding;
  throw new LabError('The build stopped without an error message, as when a compiler is killed.');
}

function configureArgs(workspace: Workspace, cmakeArgs: string[]): string[] {
  const { source, build } = workspace;
  const bin = asCmakeWrites(workspace.bin);
  return [
    ...['-S', source, '-B', build, '-G', 'Ninja', '-DCMAKE_BUILD_TYPE=Release'],
    ...cmakeArgs,
    // Without these a bundle would load the build folder's libraries: the other side's code.
    '-DCMAKE_BUILD_RPATH_USE_ORIGIN=ON',
    // CMake knows no such origin on macOS.
    ...(process.platform === 'darwin' ? ['-DCMAKE_BUILD_RPATH=@loader_path'] : []),
    `-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=${bin}`,
    `-DCMAKE_LIBRARY_OUTPUT_DIRECTORY=${bin}`,
  ];
}

/** Runs CMake, and says whether it succeeded. */
function cmakeRunner(
  { seenAs, transport, trusted, timeLimitMs, log, onStep, signal }: Compilation,
  buildLog: BuildLog,
  timeLimit: AbortSignal,
): (args: string[]) => Promise<boolean> {
  let steps = 0;
  const onLine = (line: string): void => {
    log(line);
    buildLog.push(line);
    const [, done, total] = /^\[(\d+)\/(\d+)\] /.exec(line)?.map(Number) ?? [];
    // An external project's Ninja counts its own few steps in between.
    if (done === undefined || total === undefined || done < steps) return;
    steps = done;
    onStep({ done, total });
  };
  return async (args) => {
    // A compiler that is killed leaves its temporary files behind.
    const scratch = await transport.scratch();
    const running = transport.run({
      file: 'cmake',
      args,
      // ggml asks git for its commit, and must not get that of a repository around the data folder.
      env: {
        ...OFFLINE,
        ...cacheVariables(trusted?.compilerCaches),
        ...temporaryVariables(scratch.path),
        GIT_CEILING_DIRECTORIES: seenAs.folder,
      },
      cwd: seenAs.folder,
      onLine,
      signal: AbortSignal.any([signal, timeLimit]),
    });
    const exit = await running.finally(scratch.remove);
    signal.throwIfAborted();
    if (timeLimit.aborted) {
      throw new LabError(`The build took more than ${prettyMilliseconds(timeLimitMs)}.`);
    }
    if (exit.signal) throw new LabError(`CMake was killed by ${exit.signal}.`);
    return exit.code === 0;
  };
}
