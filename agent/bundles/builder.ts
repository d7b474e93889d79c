import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Finding } from '../../core/diagnosis/finding.ts';
import type { BuildRecipe, SideName, Variables } from '../../core/protocol/job.ts';
import type { Progress } from '../../core/protocol/lease.ts';
import { readBuildFacts } from './build-facts.ts';
import { type Bundle, reuseBundle, saveBundle } from './bundle.ts';
import { compile } from './compile.ts';
import type { GitContext } from './git.ts';
import { keep, keyOf } from './kept-folders.ts';
import { type FetchSource, obtainTrees } from './sources.ts';
import type { Toolchain } from './toolchain.ts';
import { executableName, identifyTools } from './tools.ts';
import { checkOut, cmakeFilesKey, workspaceAt } from './workspace.ts';

/** One of ggml's takes about 350 MB. */
const MAX_WORKSPACES = 4;
const MAX_REPOSITORIES = 8;

/** A cold build of ggml takes 6 minutes on 2 cores, and far longer on a small board. */
const TIME_LIMIT_MS = 3 * 60 * 60 * 1000;

/** Where, and with what, this machine builds. */
export interface BuildSite {
  /** Holds sources and workspaces. The caller has it locked. */
  folder: string;
  bundles: string;
  toolchain: Toolchain;
  env: Variables;
  timeLimitMs?: number;
}

export interface BuildOrder {
  repository: string;
  recipe: BuildRecipe;
  trees: Record<SideName, string>;
  fetchSource: FetchSource;
  log: (line: string) => void;
  progress: (progress: Progress) => void;
  signal: AbortSignal;
}

export type Built =
  { bundle: Bundle; cached: boolean } | { bundle: null; failure: Finding; seconds: number };

interface Plan extends BuildOrder {
  site: BuildSite;
  cmakeArgs: string[];
  /** Stands for the recipe and the tools, which decide what a tree is built into. */
  key: string;
}

/** Gets each side's bundle, or why its source doesn't build. A fault of the machine is thrown. */
export async function buildSides(
  site: BuildSite,
  order: BuildOrder,
): Promise<Record<SideName, Built>> {
  const cmakeArgs = [...site.toolchain.cmakeArgs, ...order.recipe.cmakeArgs];
  const key = keyOf(cmakeArgs, order.recipe.target, await identifyTools(cmakeArgs, site.env));
  const plan = { ...order, site, cmakeArgs, key };
  // Head comes last, so that the workspace stays close to the next version of the same change.
  const base = await reuseOrBuild(plan, 'base');
  const head = await reuseOrBuild(plan, 'head');
  return { base, head };
}

async function reuseOrBuild(plan: Plan, side: SideName): Promise<Built> {
  const tree = plan.trees[side];
  const folder = join(plan.site.bundles, keyOf(tree, plan.key));
  const bundle = await reuseBundle(folder);
  plan.log(`vklab: ${bundle ? 'reusing the build of' : 'building'} ${side}, tree ${tree}`);
  return bundle ? { bundle, cached: true } : build(plan, side, folder);
}

async function build(plan: Plan, side: SideName, bundleFolder: string): Promise<Built> {
  const { site, recipe, progress } = plan;
  const tree = plan.trees[side];
  const repository = await repositoryWithTrees(plan);
  const workspace = workspaceAt(join(site.folder, 'workspaces', keyOf(plan.repository, plan.key)));
  await keep(workspace.folder, MAX_WORKSPACES);

  const activity = `building ${side}`;
  progress({ activity });
  const started = performance.now();
  await checkOut(workspace, repository, tree);
  const failure = await compile({
    workspace,
    cmakeFiles: await cmakeFilesKey(repository, tree),
    cmakeArgs: plan.cmakeArgs,
    target: recipe.target,
    env: site.env,
    timeLimitMs: site.timeLimitMs ?? TIME_LIMIT_MS,
    log: plan.log,
    onStep: (done, total) => progress({ activity, done, total }),
    signal: plan.signal,
  });
  const seconds = Math.round(performance.now() - started) / 1000;
  if (failure) return { bundle: null, failure, seconds };
  if (!existsSync(join(workspace.bin, executableName(recipe.target)))) {
    return { bundle: null, failure: missingProgram(recipe), seconds };
  }
  const facts = await readBuildFacts(workspace.build, site.env);
  return {
    bundle: await saveBundle(workspace, bundleFolder, { tree, seconds, facts }),
    cached: false,
  };
}

async function repositoryWithTrees(plan: Plan): Promise<GitContext> {
  const gitFolder = join(plan.site.folder, 'sources', keyOf(plan.repository));
  const repository = { gitFolder, env: plan.site.env, signal: plan.signal };
  await keep(gitFolder, MAX_REPOSITORIES);
  await obtainTrees(repository, Object.values(plan.trees), (have, packFile) => {
    plan.progress({ activity: 'fetching the source' });
    return plan.fetchSource(have, packFile);
  });
  return repository;
}

function missingProgram({ target }: BuildRecipe): Finding {
  return {
    kind: 'build-failure',
    summary: `The build made no bin/${target}.`,
    lines: [],
    advice: ['`build.target` in vklab.yml must name an executable that CMake puts in bin/.'],
  };
}
