import { opsPatternOf } from './shader-ops.ts';
import { isTestFile } from './test-change.ts';

// llama.cpp keeps its copy of ggml under ggml/, and the tests at its own root.
const SHADER_SOURCE = /^(ggml\/)?src\/ggml-vulkan\/vulkan-shaders\/[^/]+\.(comp|glsl)$/;
const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"/gm;

/** It lays out every tensor type, for the shaders that include it and for those that feed them. */
const SHARED_BY_ALL = 'types.glsl';

export function isShaderSource(path: string): boolean {
  return SHADER_SOURCE.test(path);
}

export function touchesOnlyTests(changedFiles: string[]): boolean {
  return changedFiles.length > 0 && changedFiles.every(isTestFile);
}

/**
 * The ops that a change can affect, as one regular expression over op names for each shader that
 * it alters, or null for every op. `shaderSources` holds the text of head's shaders by path.
 */
export function affectedOps(
  changedFiles: string[],
  shaderSources: Map<string, string>,
): string[] | null {
  if (changedFiles.length === 0 || !changedFiles.every(isShaderSource)) return null;
  const includers = mapIncluders(shaderSources);
  const patterns = new Set<string>();
  for (const file of changedFiles.map(fileNameOf)) {
    const stems = shadersBuiltFrom(file, includers);
    if (file === SHARED_BY_ALL || stems.length === 0) return null;
    for (const stem of stems) patterns.add(opsPatternOf(stem));
  }
  return [...patterns].sort();
}

function fileNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** For each file, the files that include it directly. */
function mapIncluders(shaderSources: Map<string, string>): Map<string, Set<string>> {
  const includers = new Map<string, Set<string>>();
  for (const [path, text] of shaderSources) {
    for (const [, included = ''] of text.matchAll(INCLUDE)) {
      const file = fileNameOf(included);
      includers.set(file, (includers.get(file) ?? new Set<string>()).add(fileNameOf(path)));
    }
  }
  return includers;
}

function shadersBuiltFrom(file: string, includers: Map<string, Set<string>>): string[] {
  const reached = new Set([file]);
  // A set's iterator also visits what is added on the way.
  for (const included of reached) {
    for (const includer of includers.get(included) ?? []) reached.add(includer);
  }
  return [...reached]
    .filter((name) => name.endsWith('.comp'))
    .map((name) => name.slice(0, -'.comp'.length));
}
