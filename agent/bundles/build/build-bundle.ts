import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Finding } from '../../../core/diagnosis/finding.ts';
import type { BuildFacts } from '../../../core/protocol/build.ts';
import { executableName } from '../../platforms/program-paths.ts';
import type { Workspace } from '../../toolchains/workspace.ts';
import { type Bundle, saveBundle } from '../bundle.ts';
import { readBuildFacts } from './cmake-cache.ts';
import { type Compilation, compile } from './compile.ts';
import { indexShaders } from './spirv-index.ts';

export interface TreeBuild extends Compilation {
  bundleFolder: string;
  platform: string;
  cpu: string;
}

export type BuildResult =
  | { bundle: Bundle; cached: boolean }
  | { bundle: null; failure: Finding; seconds: number; facts: BuildFacts };

/** Builds a tree into a bundle. It trusts nothing that the build leaves in the workspace. */
export async function buildTree(build: TreeBuild): Promise<BuildResult> {
  const { tree, platform, cpu, bundleFolder, workspace, transport, targets } = build;
  build.onStep({});
  const started = performance.now();
  const failure = await compile(build);
  const seconds = Math.round(performance.now() - started) / 1000;
  // This runs programs that the build chose, so `bin` is looked at only afterwards.
  const facts = await readBuildFacts(workspace.build, transport, build.trusted && build.key);
  if (failure) return { bundle: null, failure, seconds, facts };
  for (const target of targets) {
    if (await hasProgram(workspace, executableName(target, platform))) continue;
    return { bundle: null, failure: missingProgram(target), seconds, facts };
  }
  const shaders = await indexShaders(workspace.build);
  const made = { tree, platform, cpu, seconds, facts, shaders };
  const bundle = await saveBundle(workspace, bundleFolder, made);
  return { bundle, cached: false };
}

/** A `bin` that is a link could lead anywhere. Links within it are followed only by what runs. */
async function hasProgram({ bin }: Workspace, file: string): Promise<boolean> {
  const folder = await lstat(bin).catch(() => null);
  if (!folder?.isDirectory()) return false;
  return (await lstat(join(bin, file)).catch(() => null)) !== null;
}

function missingProgram(target: string): Finding {
  return {
    kind: 'build-failure',
    summary: `The build made no bin/${target}.`,
    lines: [],
    advice: ['`build.target` in vklab.yml must name an executable that CMake puts in bin/.'],
  };
}
