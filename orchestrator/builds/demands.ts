import {
  byClass,
  type ConnectedDevice,
  canTake,
  type QueuedTask,
} from '../../core/planning/assign-tasks.ts';
import { type BuildDemand, buildBlockerOf } from '../../core/planning/build-assignments.ts';
import { sourcingOf } from '../../core/planning/bundle-sourcing.ts';
import type { EnrolledAgent } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import type { StrandedTask } from '../leases/stranded-tasks.ts';
import type { Database } from '../store/database.ts';
import { hintTask } from '../store/page-hints.ts';
import { needsOf, stockFor } from './bundle-sources.ts';

/** How the devices would come by each task's bundles, and the builders that are there to help. */
export async function demandsOf(
  { db, settings }: Lab,
  tasks: QueuedTask[],
  agents: EnrolledAgent[],
  devices: ConnectedDevice[],
): Promise<{ demands: BuildDemand[]; builders: EnrolledAgent[] }> {
  // A lab in which each agent builds for itself has nothing to look up.
  const isShared = agents.some((agent) => agent.builder || !agent.compiles);
  const needs = isShared ? await needsOf(db, tasks) : null;
  const stock = needs && (await stockFor(db, settings, agents, [...needs.values()]));
  const byId = new Map(agents.map((agent) => [agent.id, agent]));
  const ofClass = byClass(devices);
  const demands = tasks.map((task): BuildDemand => {
    const need = needs?.get(task.id);
    const takers = ofClass(task)
      .filter((device) => canTake(task, device))
      .map((device) => {
        const agent = byId.get(device.agentId);
        const isOwn = !need || !stock || !agent;
        return {
          device,
          sourcing: isOwn ? ({ kind: 'own' } as const) : sourcingOf(need, agent, stock),
        };
      });
    return { task, takers };
  });
  return { demands, builders: stock?.builders ?? [] };
}

/** The tasks that a device could take, if anything in the lab could build for it. */
export function unbuildableAmong(demands: BuildDemand[]): StrandedTask[] {
  return demands.flatMap((demand) => {
    const holdUp = buildBlockerOf(demand);
    if (!holdUp?.isHopeless) return [];
    return { ...demand.task, awaitsDrained: false, pause: null, noBuild: holdUp.reason };
  });
}

/** Keeps on each queued task the reason why it waits for a build, for those who follow it. */
export async function recordBuildWaits(db: Database, demands: BuildDemand[]): Promise<void> {
  const noted = await db.task.findMany({
    where: { state: 'queued', awaitsBuild: { not: null } },
    select: { id: true, awaitsBuild: true },
  });
  const before = new Map(noted.map(({ id, awaitsBuild }) => [id, awaitsBuild]));
  for (const demand of demands) {
    const { id } = demand.task;
    const awaitsBuild = buildBlockerOf(demand)?.reason ?? null;
    if (awaitsBuild === (before.get(id) ?? null)) continue;
    await db.task.updateMany({ where: { id, state: 'queued' }, data: { awaitsBuild } });
    await hintTask(db, id);
  }
}
