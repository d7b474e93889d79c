import { dirname, join } from 'node:path';
import { baselineOf } from '../../../core/devices/cpu-baseline.ts';
import { partsOfPlatform, platformOf } from '../../../core/devices/platform.ts';
import { LabError } from '../../../core/errors.ts';
import type { BuildRecipe, Progress, SideName } from '../../../core/protocol/job.ts';
import { grouped } from '../../../core/text-format.ts';
import { withTimeLeft } from '../../../core/time-left.ts';
import type { Variables } from '../../../core/variables.ts';
import { type HoldPath, keepRecent, keyOf } from '../../cache/lru-folders.ts';
import type { CacheLimits } from '../../cache/retention.ts';
import { MIB } from '../../sandbox/limits.ts';
import type { TaskIsolation } from '../../sandbox/task-isolation.ts';
import { identifyDetails, identifyTools, type Toolchain } from '../../toolchains/toolchain.ts';
import {
  type BuildEnvironment,
  builtTree,
  compileAgainNextTime,
  recordBuilt,
  type Workspace,
  workspaceAt,
} from '../../toolchains/workspace.ts';
import { localTransport } from '../../transports/local.ts';
import { reuseBundle } from '../bundle.ts';
import { type BuildResult, buildTree, type TreeBuild } from './build-bundle.ts';
import { withBuildLock } from './build-lock.ts';
import { prepareCompilerCaches } from './compiler-caches.ts';
import type { GitContext } from './git.ts';
import { checkedOutBytes, type FetchSource, obtainTrees } from './source-cache.ts';

const MAX_REPOSITORIES = 8;

/** Where, and with what, this machine builds. */
export interface BuildSite {
  /** Holds sources and workspaces. The caller has it locked. */
  folder: string;
  bundles: string;
  limits: CacheLimits;
  toolchain: Toolchain;
  env: Variables;
  timeLimitMs?: number;
}

export interface BuildRequest {
  repository: string;
  recipe: BuildRecipe;
  trees: Record<SideName, string>;
  /** Where each side that is not trusted must be built. */
  isolations?: Partial<Record<SideName, TaskIsolation>>;
  /** Told of each bundle that the request needs, so that another task's build doesn't drop it. */
  hold?: HoldPath;
  fetchSource: FetchSource;
  log: (line: string) => void;
  progress: (progress: Progress) => void;
  signal: AbortSignal;
}

/** A cold build of ggml takes 6 minutes on 2 cores, and far longer on a small board. */
const TIME_LIMIT_MS = 3 * 60 * 60 * 1000;

export interface BuildPlan extends BuildRequest {
  site: BuildSite;
  cmakeArgs: string[];
  /** A hash of the recipe and the tools, which decide what a tree is built into. */
  key: string;
  /** The trusted workspace, which is kept between builds. */
  workspace: Workspace;
}

/** Gets each side's bundle, or why its source doesn't build. A fault of the machine is thrown. */
export async function buildSides(
  site: BuildSite,
  request: BuildRequest,
): Promise<Record<SideName, BuildResult>> {
  const plan = await planBuild(site, request);
  // Head comes last, so that the workspace stays close to the next version of the same change.
  const base = await reuseOrBuild(plan, 'base');
  const head = await reuseOrBuild(plan, 'head');
  return { base, head };
}

export async function planBuild(site: BuildSite, request: BuildRequest): Promise<BuildPlan> {
  const cmakeArgs = [...site.toolchain.cmakeArgs, ...request.recipe.cmakeArgs];
  const machine = localTransport(site.env);
  const [tools, details] = await Promise.all([
    identifyTools(cmakeArgs, machine),
    identifyDetails(cmakeArgs, machine),
  ]);
  const kind = keyOf(cmakeArgs, ...targetsOf(request.recipe), tools);
  // The details change only with an upgrade, after which the old workspace is of no use. So its
  // folder is reused.
  const workspace = workspaceAt(join(site.folder, 'workspaces', keyOf(request.repository, kind)));
  const key = keyOf(kind, details);
  return { ...request, site, cmakeArgs, key, workspace };
}

export function targetsOf({ target, modelBench, tools }: BuildRecipe): string[] {
  return tools ?? (modelBench ? [target, modelBench] : [target]);
}

export async function reuseOrBuild(plan: BuildPlan, side: SideName): Promise<BuildResult> {
  const { site, progress, signal } = plan;
  const onWait = (): void => progress({ activity: "waiting for another task's build" });
  // The build that it waits for may be of this very tree.
  const locked = async (): Promise<BuildResult> => (await reuse(plan, side)) ?? build(plan, side);
  return (
    (await reuse(plan, side)) ?? withBuildLock({ folder: site.folder, onWait, signal }, locked)
  );
}

export async function reuse(plan: BuildPlan, side: SideName): Promise<BuildResult | null> {
  const tree = plan.trees[side];
  const folder = join(plan.site.bundles, keyOf(tree, plan.key));
  plan.hold?.(folder);
  const bundle = await reuseBundle(folder);
  if (bundle) plan.log(`vklab: reusing the build of ${side}, tree ${tree}`);
  return bundle && { bundle, cached: true };
}

function build(plan: BuildPlan, side: SideName): Promise<BuildResult> {
  plan.log(`vklab: building ${side}, tree ${plan.trees[side]}`);
  const isolation = plan.isolations?.[side];
  return isolation ? buildUntrusted(plan, side, isolation) : buildTrusted(plan, side);
}

async function buildTrusted(plan: BuildPlan, side: SideName): Promise<BuildResult> {
  const { site, workspace } = plan;
  const repository = await repositoryWithTrees(plan);
  await keepRecent(workspace.folder, site.limits.workspaces);
  const compilerCaches = join(site.folder, 'compiler-caches', plan.key);
  await prepareCompilerCaches(compilerCaches, site.limits.workspaces);
  await recordBuilt(workspace, '');
  const built = await buildTree({
    ...treeBuildOf(plan, side, site.bundles),
    repository,
    workspace,
    seenAs: workspace,
    trusted: { compilerCaches },
    transport: localTransport(site.env),
    onBrokenShaders: (shaders) => compileAgainNextTime(workspace, shaders),
  });
  await recordBuilt(workspace, plan.trees[side]);
  if (built.bundle) await keepRecent(dirname(built.bundle.bin), site.limits.bundles);
  return built;
}

async function buildUntrusted(
  plan: BuildPlan,
  side: SideName,
  isolation: TaskIsolation,
): Promise<BuildResult> {
  const repository = await repositoryWithTrees(plan);
  const { fileMib } = isolation.limits;
  if ((await checkedOutBytes(repository, plan.trees[side])) > fileMib * MIB) {
    throw new LabError(`The untrusted source of ${side} is larger than ${grouped(fileMib)} MiB.`);
  }
  // An untrusted build starts from a copy of the trusted workspace, and never updates that. So base is
  // built there first, which leaves only the change to compile.
  const isStale = (await builtTree(plan.workspace)) !== plan.trees.base;
  if (isStale && !plan.isolations?.base) await buildTrusted(plan, 'base');
  const environment = await isolation.buildEnvironment(plan.workspace);
  return buildTree({ ...treeBuildOf(plan, side, isolation.bundles), repository, ...environment });
}

/** What a side's build is, wherever it is done. */
function treeBuildOf(
  plan: BuildPlan,
  side: SideName,
  bundles: string,
): Omit<TreeBuild, keyof BuildEnvironment | 'repository'> {
  const { site, cmakeArgs, recipe, log, progress, signal } = plan;
  const report = withTimeLeft(progress);
  const tree = plan.trees[side];
  const platform =
    site.toolchain.platform ?? platformOf({ os: process.platform, arch: process.arch });
  return {
    tree,
    key: plan.key,
    bundleFolder: join(bundles, keyOf(tree, plan.key)),
    platform,
    cpu: baselineOf(cmakeArgs, partsOfPlatform(platform).arch),
    cmakeArgs,
    targets: targetsOf(recipe),
    timeLimitMs: site.timeLimitMs ?? TIME_LIMIT_MS,
    log,
    onStep: (steps) => report({ activity: `building ${side}`, ...steps }),
    signal,
  };
}

export async function repositoryWithTrees(plan: BuildPlan): Promise<GitContext> {
  const gitFolder = join(plan.site.folder, 'sources', keyOf(plan.repository));
  const repository = { gitFolder, env: plan.site.env, signal: plan.signal };
  await keepRecent(gitFolder, MAX_REPOSITORIES);
  await obtainTrees(repository, Object.values(plan.trees), (have, packFile) => {
    plan.progress({ activity: 'fetching the source' });
    return plan.fetchSource(have, packFile);
  });
  return repository;
}
