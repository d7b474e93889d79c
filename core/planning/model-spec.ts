import { type Config, modelSettingsOf } from '../config/config.ts';
import type { BuildRecipe } from '../protocol/job.ts';
import type { RunOptions } from '../protocol/run.ts';
import { ALL_TOOLS } from '../suites/model/cases.ts';
import { type ModelPolicy, modelPolicySchema } from '../suites/model/policy.ts';
import type { PlannedJob } from './jobs.ts';

/** A run's choices win over its target's, and so does each line of its matrix. */
export function modelPolicyOf(
  { target, twin }: PlannedJob,
  { config, options }: { config: Config; options: RunOptions },
  recheckOnBase: ModelPolicy['recheckOnBase'],
): ModelPolicy {
  const settings = modelSettingsOf(config, target);
  const { selection, repeats, model: asked } = options;
  const models = options.models ?? settings.models;
  return modelPolicySchema.parse({
    ...{ selection, repeats, twin, recheckOnBase, skips: settings.skips },
    archive: settings.archive,
    control: settings.control,
    models: models?.length ? models : undefined,
    matrix: { ...settings.matrix, ...asked?.matrix },
    tolerance: asked?.tolerance ?? settings.tolerance,
    requests: asked?.requests ?? settings.requests,
    budgetSeconds: options.budgetSeconds ?? settings.budgetSeconds,
    hangTimeoutSeconds: options.hangTimeoutSeconds ?? settings.hangTimeoutSeconds,
    compileTimeoutSeconds: options.compileTimeoutSeconds ?? settings.compileTimeoutSeconds,
  });
}

/** Those of the suite's tools that every one of these trees, given by its files, can build. */
export function toolsAmong(trees: string[][]): string[] {
  const sourceOf = (tool: string): string => `tools/${tool.replace('llama-', '')}/CMakeLists.txt`;
  return ALL_TOOLS.filter((tool) => trees.every((files) => files.includes(sourceOf(tool))));
}

/**
 * The server's web page would be built with npm or else downloaded, and no check looks at it.
 * Older versions call it WEBUI.
 */
export function withTools(build: BuildRecipe, tools: string[]): BuildRecipe {
  const noWebPage = ['UI', 'WEBUI'].flatMap((ui) => [`BUILD_${ui}=OFF`, `USE_PREBUILT_${ui}=OFF`]);
  const options = ['BUILD_TOOLS=ON', 'BUILD_SERVER=ON', ...noWebPage];
  const cmakeArgs = [...build.cmakeArgs, ...options.map((option) => `-DLLAMA_${option}`)];
  return { ...build, cmakeArgs, tools };
}
