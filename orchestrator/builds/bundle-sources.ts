import * as z from 'zod';
import {
  byClass,
  type ConnectedDevice,
  canTake,
  type QueuedTask,
} from '../../core/planning/assign-tasks.ts';
import { type BuildDemand, buildBlockerOf } from '../../core/planning/build-assignments.ts';
import {
  type BuildInventory,
  type BuildNeed,
  sourcingOf,
  unfitAsBuilder,
} from '../../core/planning/bundle-sourcing.ts';
import { buildRecipeSchema } from '../../core/protocol/job.ts';
import { trustSchema } from '../../core/protocol/trust.ts';
import type { EnrolledAgent } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { updateTasks } from '../runs/task-state.ts';
import { type Database, databaseTime, later, type Transaction } from '../store/database.ts';
import { hintTask } from '../store/live-updates.ts';
import { WITH_BUILDER } from './build-records.ts';

const needRowSchema = z.object({
  id: z.string(),
  repository: z.string(),
  recipe: buildRecipeSchema,
  base: z.string(),
  head: z.string(),
  trust: trustSchema,
  baseTrust: trustSchema,
  since: z.date(),
});

/**
 * What each of these tasks must have built, by its id. One that runs an archive needs nothing.
 * Raw SQL picks these fields, since a whole spec can be large.
 */
export async function needsOf(
  db: Transaction,
  tasks: { id: string; failedOn: string[] }[],
): Promise<Map<string, BuildNeed>> {
  const failures = new Map(tasks.map(({ id, failedOn }) => [id, failedOn]));
  const rows = await db.$queryRaw`
    SELECT t.id, r."repositoryName" AS repository, leased.spec->'build' AS recipe,
      leased.spec->'base'->>'tree' AS base, leased.spec->'head'->>'tree' AS head,
      r.trust::text, r."baseTrust"::text, r."createdAt" AS since
    FROM "Task" t JOIN "Job" j ON j.id = t."jobId" JOIN "Run" r ON r.id = j."runId"
      LEFT JOIN "Inquiry" i ON i."taskId" = t.id,
      LATERAL (SELECT coalesce(i.spec, j.spec) AS spec) leased
    WHERE t.id = ANY(${[...failures.keys()]}) AND j.spec->'policy'->>'archive' IS NULL`;
  const needs = new Map<string, BuildNeed>();
  for (const { id, base, head, trust, baseTrust, ...rest } of needRowSchema.array().parse(rows)) {
    // As on an agent, a head is trusted only if its base is too.
    const headTrust = baseTrust === 'trusted' ? trust : baseTrust;
    const sides = {
      base: { tree: base, trust: baseTrust },
      head: { tree: head, trust: headTrust },
    };
    needs.set(id, { ...rest, sides, failedOn: failures.get(id) ?? [] });
  }
  return needs;
}

/**
 * The builders that are connected or may soon be back, and the usable builds of the needed trees.
 */
export async function stockFor(
  db: Transaction,
  { builderWaitSeconds }: Lab['settings'],
  agents: EnrolledAgent[],
  needs: BuildNeed[],
): Promise<BuildInventory & { builders: EnrolledAgent[] }> {
  const now = await databaseTime(db);
  const builders = agents
    .filter((agent) => agent.builder && !agent.pause && !unfitAsBuilder(agent))
    .filter(
      ({ connected, lastSeenAt }) => connected || later(lastSeenAt, builderWaitSeconds) > now,
    );
  const trees = new Set(needs.flatMap(({ sides }) => [sides.base.tree, sides.head.tree]));
  const rows = await db.build.findMany({
    where: { tree: { in: [...trees] }, state: { not: 'dropped' } },
    orderBy: { id: 'asc' },
    include: WITH_BUILDER,
  });
  const builds = rows.flatMap((row) => {
    const { state, platform, toolchain: id, libc, repositoryName: repository, agent } = row;
    if (state === 'dropped') return [];
    const toolchain = { platform, id, libc: libc ?? undefined };
    return { ...row, state, repository, toolchain, builder: agent.name };
  });
  return { builders, builds };
}

/** Where each device would get each task's bundles from, and the builders that are available. */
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
    await updateTasks(db, { id, state: 'queued' }, { awaitsBuild });
    await hintTask(db, id);
  }
}
