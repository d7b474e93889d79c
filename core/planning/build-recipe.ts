import type { SuiteNeeds } from '../engine/suite.ts';
import { LLAMA_TOOLS } from '../ggml/llama-tools.ts';
import type { BuildRecipe } from '../protocol/job.ts';

/**
 * The server's web page would be built with npm or else downloaded, and no check looks at it.
 * Older versions call it WEBUI.
 */
const NO_WEB_PAGE = ['UI', 'WEBUI'].flatMap((ui) => [`BUILD_${ui}=OFF`, `USE_PREBUILT_${ui}=OFF`]);

/** Those of llama.cpp's tools that every one of these trees, given by its files, can build. */
export function toolsAmong(trees: string[][]): string[] {
  const sourceOf = (tool: string): string => `tools/${tool.replace('llama-', '')}/CMakeLists.txt`;
  return LLAMA_TOOLS.filter((tool) => trees.every((files) => files.includes(sourceOf(tool))));
}

/** The config's recipe, with the programs that a suite needs. */
export function recipeFor(
  needs: SuiteNeeds,
  build: BuildRecipe,
  tools: string[] = [],
): BuildRecipe {
  const withOptions = (...options: string[]): string[] => [
    ...build.cmakeArgs,
    ...options.map((option) => `-DLLAMA_${option}`),
  ];
  if (needs.archive) return build;
  if (needs.llamaTools) {
    const cmakeArgs = withOptions('BUILD_TOOLS=ON', 'BUILD_SERVER=ON', ...NO_WEB_PAGE);
    return { ...build, cmakeArgs, tools };
  }
  if (needs.modelBench)
    return { ...build, cmakeArgs: withOptions('BUILD_TOOLS=ON'), modelBench: 'llama-bench' };
  return build;
}
