import type { QueuedTask } from '../../core/planning/assign-tasks.ts';
import {
  type BuildNeed,
  recipeKey,
  sourcingOf,
  type ToolchainBuilds,
} from '../../core/planning/bundle-sourcing.ts';
import { type BundleSupply, failedBuildSchema, type SideBuild } from '../../core/protocol/build.ts';
import type { SideName } from '../../core/protocol/job.ts';
import { enrolledAgents } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt } from '../store/generated/client.ts';
import { lockBuilds } from '../store/transaction-locks.ts';
import { archiveOf, type BuildRow, WITH_BUILDER } from './build-records.ts';
import { needsOf, stockFor } from './bundle-sources.ts';

/** A task's bundles for one agent's host: those that there are, and how the rest are to be made. */
export interface BundlePlan {
  need: BuildNeed;
  chosen: ToolchainBuilds;
  buildsOnly: boolean;
}

/**
 * Decides where the bundles would come from if `agentId` leased the task now, to run it itself or
 * to build for `forAgentId`. Gives null when the builds have changed since dispatch read them.
 */
export async function planBundles(
  tx: Transaction,
  settings: Lab['settings'],
  { task, agentId, forAgentId }: { task: QueuedTask; agentId: string; forAgentId: string },
): Promise<BundlePlan | null> {
  await lockBuilds(tx);
  const agents = await enrolledAgents(tx);
  const client = agents.find(({ id }) => id === forAgentId);
  const need = (await needsOf(tx, [task])).get(task.id);
  if (!client || !need) return null;
  const sourcing = sourcingOf(need, client, await stockFor(tx, settings, agents, [need]));
  if (!('chosen' in sourcing)) return null;
  const { chosen } = sourcing;
  const buildsOnly = agentId !== forAgentId;
  const isBuilder = chosen.builders.some(({ id }) => id === agentId);
  const isStillValid = sourcing.kind === 'wanted' ? isBuilder : !buildsOnly;
  return isStillValid ? { need, chosen, buildsOnly } : null;
}

/** Records the builds that a new attempt is to make, so that no other makes them too. */
export async function recordBundlePlan(
  tx: Transaction,
  { id: attemptId, agentId, startedAt: usedAt }: Attempt,
  { need, chosen: { toolchain, recipe, cpu, builds }, buildsOnly }: BundlePlan,
): Promise<void> {
  const { platform, libc } = toolchain;
  const kind = { recipe: recipeKey(recipe), platform, cpu, toolchain: toolchain.id, libc };
  const ordered = { ...kind, repositoryName: need.repository, agentId, attemptId };
  const rowOf = (side: SideName): Promise<BuildRow> => {
    const id = builds[side]?.id;
    if (id) return tx.build.update({ where: { id }, data: { usedAt }, include: WITH_BUILDER });
    return tx.build.create({ data: { ...ordered, ...need.sides[side] }, include: WITH_BUILDER });
  };
  const base = shareOf(await rowOf('base'));
  const isOneTree = need.sides.base.tree === need.sides.head.tree;
  const head = isOneTree ? base : shareOf(await rowOf('head'));
  const supply: BundleSupply = {
    buildsOnly,
    platform,
    toolchain: toolchain.id,
    recipe,
    base,
    head,
  };
  await tx.attempt.update({ where: { id: attemptId }, data: { supply } });
}

function shareOf(row: BuildRow): SideBuild {
  const share = { id: row.id, trust: row.trust, builder: row.agent.name };
  const archive = archiveOf(row);
  if (archive) return { ...share, state: 'stored', archive };
  if (!row.failed) return { ...share, state: 'building' };
  return { ...share, state: 'failed', failed: failedBuildSchema.parse(row.failed) };
}
