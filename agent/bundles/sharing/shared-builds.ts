import { dirname, join } from 'node:path';
import { LabError, messageOf } from '../../../core/errors.ts';
import type { SideBuild } from '../../../core/protocol/build.ts';
import { SIDES, type SideName } from '../../../core/protocol/job.ts';
import { keepRecent, keyOf } from '../../cache/lru-folders.ts';
import { isLeaseLost } from '../../lease/lease-client.ts';
import type { ToolchainCatalog } from '../../toolchains/catalog.ts';
import type { BuildResult } from '../build/build-bundle.ts';
import {
  type BuildPlan,
  type BuildRequest,
  type BuildSite,
  planBuild,
  reuse,
  reuseOrBuild,
} from '../build/builder.ts';
import { reuseBundle } from '../bundle.ts';
import { type BundleExchange, dropBuild, fetchBundle, sendBuild } from './transfer.ts';

/** A task whose builds the lab has arranged. */
export interface SharedBuildRequest extends BuildRequest, Pick<BundleExchange, 'supply' | 'lab'> {
  site: BuildSite;
  toolchains: ToolchainCatalog;
}

/** Gets each side's bundle as the lease says: from the lab, or by building and uploading it. */
export async function obtainSharedSides(
  request: SharedBuildRequest,
): Promise<Record<SideName, BuildResult>> {
  const { supply } = request;
  const base = await obtainSide(request, 'base');
  const head = supply.head.id === supply.base.id ? base : await obtainSide(request, 'head');
  return { base, head };
}

/** Builds and uploads the sides that the lease orders, and fetches none. */
export async function buildOrderedSides(request: SharedBuildRequest): Promise<void> {
  const { supply } = request;
  const sides = supply.head.id === supply.base.id ? (['base'] as const) : SIDES;
  for (const side of sides) {
    if (supply[side].state === 'building') await obtainSide(request, side);
  }
}

function obtainSide(request: SharedBuildRequest, side: SideName): Promise<BuildResult> {
  const share = request.supply[side];
  if (share.trust === 'untrusted' && !request.isolations?.[side]) {
    throw new LabError(`The lab offered an untrusted build for a trusted ${side}.`);
  }
  if (share.state === 'building') return buildAndUpload(request, side, share);
  if (share.state === 'stored') return reuseOrFetch(request, side, share);
  request.log(`vklab: ${share.builder} found that ${side} does not build`);
  for (const line of share.failed.failure.lines) request.log(line);
  return Promise.resolve({ bundle: null, ...share.failed });
}

/** A build with the toolchain that the lab chose for the job, or null if this machine lacks that. */
export async function planSharedBuild(request: SharedBuildRequest): Promise<BuildPlan | null> {
  const toolchain = await request.toolchains.find(request.supply.toolchain);
  return toolchain ? planBuild({ ...request.site, toolchain }, request) : null;
}

/** An untrusted build stays in its task's isolated folder, and is removed with it. */
function placeFor(
  request: SharedBuildRequest,
  side: SideName,
): BundleExchange & { bundles: string } {
  const isTrusted = request.supply[side].trust === 'trusted';
  const isolation = isTrusted ? undefined : request.isolations?.[side];
  const bundles = isolation?.bundles ?? request.site.bundles;
  return { ...request, bundles, staging: join(dirname(bundles), 'transfers') };
}

async function buildAndUpload(
  request: SharedBuildRequest,
  side: SideName,
  { id }: SideBuild,
): Promise<BuildResult> {
  const { site, toolchains, supply, lab, log, progress, signal } = request;
  const toolchain = await toolchains.require(supply.toolchain);
  const built = await reuseOrBuild(await planBuild({ ...site, toolchain }, request), side);
  progress({ activity: `sharing the build of ${side}` });
  try {
    await sendBuild(placeFor(request, side), id, built);
    log(`vklab: shared the build of ${side}`);
  } catch (error) {
    if (signal.aborted || isLeaseLost(error)) throw error;
    const problem = `The build of ${side} could not be shared. ${messageOf(error)}`;
    // Other agents wait for this build until the lab is told that it will not come.
    await dropBuild(lab, id, problem);
    if (supply.buildsOnly) throw new LabError(problem);
    log(`vklab: ${problem}`);
  }
  return built;
}

async function reuseOrFetch(
  request: SharedBuildRequest,
  side: SideName,
  share: Extract<SideBuild, { state: 'stored' }>,
): Promise<BuildResult> {
  const { site, trees, log, progress } = request;
  const { bundles, ...exchange } = placeFor(request, side);
  // Its folder is named by checksum, so it can't be mistaken for a build of this machine's.
  const place = join(bundles, keyOf(share.archive.sha256));
  request.hold?.(place);
  const fetched = await reuseBundle(place);
  if (fetched) {
    log(`vklab: reusing ${share.builder}'s build of ${side}, tree ${trees[side]}`);
    return { bundle: fetched, cached: true };
  }
  // A builder has no need to fetch what it sent.
  const plan = await planSharedBuild(request);
  const own = plan && (await reuse(plan, side));
  if (own) return own;

  log(`vklab: fetching ${share.builder}'s build of ${side}, tree ${trees[side]}`);
  progress({ activity: `fetching the build of ${side}` });
  const bundle = await fetchBundle(exchange, share, { tree: trees[side], place });
  await keepRecent(place, site.limits.bundles);
  return { bundle, cached: true };
}
