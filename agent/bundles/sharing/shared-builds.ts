import { dirname, join } from 'node:path';
import { LabError, messageOf } from '../../../core/errors.ts';
import type { Share } from '../../../core/protocol/build.ts';
import { SIDES, type SideName } from '../../../core/protocol/job.ts';
import { keep, keyOf } from '../../cache/lru-folders.ts';
import { isLeaseLost } from '../../lease/lease-client.ts';
import type { ToolchainCatalog } from '../../toolchains/catalog.ts';
import type { Toolchain } from '../../toolchains/toolchain.ts';
import type { BuildResult } from '../build/build-tree.ts';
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
export interface SuppliedOrder extends Omit<BuildRequest, 'recipe'> {
  site: BuildSite;
  offers: ToolchainCatalog;
  exchange: Pick<BundleExchange, 'supply' | 'lab'>;
}

/** Gets each side's bundle as the lease says: from the lab, or by building it for all. */
export async function supplySides(order: SuppliedOrder): Promise<Record<SideName, BuildResult>> {
  const { supply } = order.exchange;
  const base = await supplySide(order, 'base');
  const head = supply.head.id === supply.base.id ? base : await supplySide(order, 'head');
  return { base, head };
}

/** Does all of a lease that is only for building. */
export async function buildOrdered(order: SuppliedOrder): Promise<void> {
  const { supply } = order.exchange;
  const sides = supply.head.id === supply.base.id ? (['base'] as const) : SIDES;
  for (const side of sides) {
    if (supply[side].state === 'building') await supplySide(order, side);
  }
}

function supplySide(order: SuppliedOrder, side: SideName): Promise<BuildResult> {
  const share = order.exchange.supply[side];
  if (share.trust === 'untrusted' && !order.isolations?.[side]) {
    throw new LabError(`The lab offered an untrusted build for a trusted ${side}.`);
  }
  if (share.state === 'building') return buildForAll(order, side, share);
  if (share.state === 'stored') return reuseOrFetch(order, side, share);
  order.log(`vklab: ${share.builder} found that ${side} does not build`);
  for (const line of share.failed.failure.lines) order.log(line);
  return Promise.resolve({ bundle: null, ...share.failed });
}

function planWith(toolchain: Toolchain, order: SuppliedOrder): Promise<BuildPlan> {
  const { recipe } = order.exchange.supply;
  return planBuild({ ...order.site, toolchain }, { ...order, recipe });
}

/** All of an untrusted build stays in its enclosure, and goes with that. */
function placeFor(order: SuppliedOrder, side: SideName): BundleExchange & { bundles: string } {
  const isTrusted = order.exchange.supply[side].trust === 'trusted';
  const isolation = isTrusted ? undefined : order.isolations?.[side];
  const bundles = isolation?.bundles ?? order.site.bundles;
  return { ...order.exchange, bundles, staging: join(dirname(bundles), 'transfers') };
}

async function buildForAll(
  order: SuppliedOrder,
  side: SideName,
  { id }: Share,
): Promise<BuildResult> {
  const { offers, exchange, log, progress, signal } = order;
  const toolchain = await offers.require(exchange.supply.toolchain);
  const built = await reuseOrBuild(await planWith(toolchain, order), side);
  progress({ activity: `sharing the build of ${side}` });
  try {
    await sendBuild(placeFor(order, side), id, built);
    log(`vklab: shared the build of ${side}`);
  } catch (error) {
    if (signal.aborted || isLeaseLost(error)) throw error;
    const problem = `The build of ${side} could not be shared. ${messageOf(error)}`;
    // Others wait for it until the lab has heard this.
    await dropBuild(exchange.lab, id, problem);
    if (exchange.supply.buildsOnly) throw new LabError(problem);
    log(`vklab: ${problem}`);
  }
  return built;
}

async function reuseOrFetch(
  order: SuppliedOrder,
  side: SideName,
  share: Extract<Share, { state: 'stored' }>,
): Promise<BuildResult> {
  const { site, offers, trees, log, progress } = order;
  const { bundles, ...exchange } = placeFor(order, side);
  // Kept by checksum, it is never taken for this machine's own, nor used unless the lab names it.
  const place = join(bundles, keyOf(share.archive.sha256));
  order.hold?.(place);
  const fetched = await reuseBundle(place);
  if (fetched) {
    log(`vklab: reusing ${share.builder}'s build of ${side}, tree ${trees[side]}`);
    return { bundle: fetched, cached: true };
  }
  // A builder has no need to fetch what it sent.
  const toolchain = await offers.find(exchange.supply.toolchain);
  const own = toolchain && (await reuse(await planWith(toolchain, order), side));
  if (own) return own;

  log(`vklab: fetching ${share.builder}'s build of ${side}, tree ${trees[side]}`);
  progress({ activity: `fetching the build of ${side}` });
  const bundle = await fetchBundle(exchange, share, { tree: trees[side], place });
  await keep(place, site.limits.bundles);
  return { bundle, cached: true };
}
