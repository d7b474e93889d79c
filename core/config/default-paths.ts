import type { BuildRecipe } from '../protocol/job.ts';
import { suiteNamed } from '../suites/registry.ts';
import { type SuiteSections, settingsOf } from './suite-settings.ts';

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

interface Built extends SuiteSections {
  build: BuildRecipe;
  targets: (SuiteSections & { suites: string[] })[];
}

/** Globs of the files that the targets' suites build and run. */
export function defaultPaths(config: Built): string[] {
  const { build, targets } = config;
  const needs = targets.flatMap((target) =>
    target.suites.map(suiteNamed).map((suite) => {
      const settings = settingsOf(suite, config, target, {});
      return suite.needs(suite.policyOf(settings, { seed: 0 }, {}));
    }),
  );
  const globs = [
    ...GGML,
    ...build.cmakeArgs.flatMap(backendSwitchedOnBy),
    ...(needs.some(({ llamaTools }) => llamaTools) ? MODEL_SUITE : []),
    ...(needs.some(({ modelBench }) => modelBench) ? MODEL_TIMING : []),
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
