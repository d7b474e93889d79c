import { dirname, join } from 'node:path';
import { baselineOf } from '../../core/devices/baseline.ts';
import { partsOfPlatform, platformOf } from '../../core/devices/platform.ts';
import { LabError } from '../../core/errors.ts';
import type { BuildRecipe, SideName } from '../../core/protocol/job.ts';
import type { Progress } from '../../core/protocol/lease.ts';
import type { Variables } from '../../core/protocol/variables.ts';
import { grouped } from '../../core/words.ts';
import type { Enclosure } from '../sandbox/enclosure.ts';
import { MIB } from '../sandbox/limits.ts';
import { localTransport } from '../transports/local.ts';
import { type Built, buildTree, type TreeBuild } from './build-tree.ts';
import { inTurn } from './build-turns.ts';
import { reuseBundle } from './bundle.ts';
import type { GitContext } from './git.ts';
import { type Hold, keep, keyOf } from './kept-folders.ts';
import type { CacheLimits } from './retention.ts';
import { checkedOutBytes, type FetchSource, obtainTrees } from './sources.ts';
import type { Toolchain } from './toolchain.ts';
import { identifyDetails, identifyTools } from './tools.ts';
import {
  builtTree,
  compileAgainNextTime,
  recordBuilt,
  type Workshop,
  type Workspace,
  workspaceAt,
} from './workspace.ts';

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

export interface BuildOrder {
  repository: string;
  recipe: BuildRecipe;
  trees: Record<SideName, string>;
  /** Where each side that is not trusted must be built. */
  enclosures?: Partial<Record<SideName, Enclosure>>;
  /** Told of each bundle that the order needs, so that another task's build doesn't drop it. */
  hold?: Hold;
  fetchSource: FetchSource;
  log: (line: string) => void;
  progress: (progress: Progress) => void;
  signal: AbortSignal;
}

/** A cold build of ggml takes 6 minutes on 2 cores, and far longer on a small board. */
const TIME_LIMIT_MS = 3 * 60 * 60 * 1000;

export interface Plan extends BuildOrder {
  site: BuildSite;
  cmakeArgs: string[];
  /** Stands for the recipe and the tools, which decide what a tree is built into. */
  key: string;
  /** The trusted one, which is kept. */
  workspace: Workspace;
}

/** Gets each side's bundle, or why its source doesn't build. A fault of the machine is thrown. */
export async function buildSides(
  site: BuildSite,
  order: BuildOrder,
): Promise<Record<SideName, Built>> {
  const plan = await planBuild(site, order);
  // Head comes last, so that the workspace stays close to the next version of the same change.
  const base = await reuseOrBuild(plan, 'base');
  const head = await reuseOrBuild(plan, 'head');
  return { base, head };
}

export async function planBuild(site: BuildSite, order: BuildOrder): Promise<Plan> {
  const cmakeArgs = [...site.toolchain.cmakeArgs, ...order.recipe.cmakeArgs];
  const machine = localTransport(site.env);
  const [tools, details] = await Promise.all([
    identifyTools(cmakeArgs, machine),
    identifyDetails(cmakeArgs, machine),
  ]);
  const kind = keyOf(cmakeArgs, ...targetsOf(order.recipe), tools);
  // New details are those of an upgrade, so they take over the workspace of the old ones.
  const workspace = workspaceAt(join(site.folder, 'workspaces', keyOf(order.repository, kind)));
  const key = keyOf(kind, details);
  return { ...order, site, cmakeArgs, key, workspace };
}

export function targetsOf({ target, modelBench, tools }: BuildRecipe): string[] {
  return tools ?? (modelBench ? [target, modelBench] : [target]);
}

export async function reuseOrBuild(plan: Plan, side: SideName): Promise<Built> {
  const { site, progress, signal } = plan;
  const onWait = (): void => progress({ activity: "waiting for another task's build" });
  // The build that it waits for may be of this very tree.
  const inItsTurn = async (): Promise<Built> => (await reuse(plan, side)) ?? build(plan, side);
  return (await reuse(plan, side)) ?? inTurn({ folder: site.folder, onWait, signal }, inItsTurn);
}

export async function reuse(plan: Plan, side: SideName): Promise<Built | null> {
  const tree = plan.trees[side];
  const folder = join(plan.site.bundles, keyOf(tree, plan.key));
  plan.hold?.(folder);
  const bundle = await reuseBundle(folder);
  if (bundle) plan.log(`vklab: reusing the build of ${side}, tree ${tree}`);
  return bundle && { bundle, cached: true };
}

function build(plan: Plan, side: SideName): Promise<Built> {
  plan.log(`vklab: building ${side}, tree ${plan.trees[side]}`);
  const enclosure = plan.enclosures?.[side];
  return enclosure ? buildUntrusted(plan, side, enclosure) : buildTrusted(plan, side);
}

async function buildTrusted(plan: Plan, side: SideName): Promise<Built> {
  const { site, workspace } = plan;
  const repository = await repositoryWithTrees(plan);
  await keep(workspace.folder, site.limits.workspaces);
  await recordBuilt(workspace, '');
  const built = await buildTree({
    ...treeBuildOf(plan, side, site.bundles),
    repository,
    workspace,
    seenAs: workspace,
    transport: localTransport(site.env),
    onBrokenShaders: (shaders) => compileAgainNextTime(workspace, shaders),
  });
  await recordBuilt(workspace, plan.trees[side]);
  if (built.bundle) await keep(dirname(built.bundle.bin), site.limits.bundles);
  return built;
}

async function buildUntrusted(plan: Plan, side: SideName, enclosure: Enclosure): Promise<Built> {
  const repository = await repositoryWithTrees(plan);
  const { fileMib } = enclosure.limits;
  if ((await checkedOutBytes(repository, plan.trees[side])) > fileMib * MIB) {
    throw new LabError(`The untrusted source of ${side} is larger than ${grouped(fileMib)} MiB.`);
  }
  // Untrusted builds are thrown away, so only this keeps each from starting far from its base.
  const isStale = (await builtTree(plan.workspace)) !== plan.trees.base;
  if (isStale && !plan.enclosures?.base) await buildTrusted(plan, 'base');
  const workshop = await enclosure.workshop(plan.workspace);
  return buildTree({ ...treeBuildOf(plan, side, enclosure.bundles), repository, ...workshop });
}

/** What a side's build is, wherever it is done. */
function treeBuildOf(
  plan: Plan,
  side: SideName,
  bundles: string,
): Omit<TreeBuild, keyof Workshop | 'repository'> {
  const { site, cmakeArgs, recipe, log, progress, signal } = plan;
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
    onStep: (steps) => progress({ activity: `building ${side}`, ...steps }),
    signal,
  };
}

export async function repositoryWithTrees(plan: Plan): Promise<GitContext> {
  const gitFolder = join(plan.site.folder, 'sources', keyOf(plan.repository));
  const repository = { gitFolder, env: plan.site.env, signal: plan.signal };
  await keep(gitFolder, MAX_REPOSITORIES);
  await obtainTrees(repository, Object.values(plan.trees), (have, packFile) => {
    plan.progress({ activity: 'fetching the source' });
    return plan.fetchSource(have, packFile);
  });
  return repository;
}
