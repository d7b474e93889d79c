import type { Config } from './config.ts';

/** Each fits ggml, and llama.cpp, which keeps its copy under ggml/. */
const GGML = [
  '{,ggml/}src/ggml-{vulkan,cpu}/**',
  '{,ggml/}src/{ggml,gguf}*.*',
  '{,ggml/}include/{ggml,gguf,ggml-{alloc,backend,cpp,cpu,opt,vulkan}}.h',
  '{,ggml/}cmake/**',
  'tests/test-backend-ops*',
  '**/{CMakeLists.txt,*.cmake,*.cmake.in}',
];

/** The libraries that all of llama.cpp's tools link. */
const LLAMA = ['{src,include,common,vendor}/**'];
/** The server links mtmd. */
const MODEL_SUITE = [...LLAMA, 'tools/{completion,perplexity,server,mtmd}/**'];
const MODEL_TIMING = [...LLAMA, 'tools/llama-bench/**'];

export const DEFAULT_BUILD_TARGET = 'test-backend-ops';

/** Globs of the files that the targets' suites build and run. */
export function defaultPaths({
  build,
  targets,
  timing,
}: Pick<Config, 'build' | 'targets' | 'timing'>): string[] {
  const checksModels = targets.some(({ suites }) => suites.includes('model'));
  const timesModels = targets.some(
    (target) =>
      target.suites.includes('timing') &&
      [target.timing, timing].some(({ models }) => models?.length),
  );
  const globs = [
    ...GGML,
    ...build.cmakeArgs.flatMap(backendSwitchedOnBy),
    ...(checksModels ? MODEL_SUITE : []),
    ...(timesModels ? MODEL_TIMING : []),
    // Any file may be a source of a program that vklab does not know.
    ...(build.target === DEFAULT_BUILD_TARGET ? [] : ['**']),
    '!**/*.md',
  ];
  return [...new Set(globs)];
}

/** An option that names no backend gives globs that match nothing. */
function backendSwitchedOnBy(argument: string): string[] {
  const name = /^-DGGML_([A-Z]+)(?::BOOL)?=(?:ON|TRUE|YES|1)$/i.exec(argument)?.[1]?.toLowerCase();
  return name ? [`{,ggml/}src/ggml-${name}/**`, `{,ggml/}include/ggml-${name}.h`] : [];
}
