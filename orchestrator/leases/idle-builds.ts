import {
  BUILDS_WHEN_IDLE,
  type IdleBuild,
  WARMS_WHEN_IDLE,
  type WarmUp,
} from '../../core/api/idle-build.ts';
import { classOf } from '../../core/devices/classes.ts';
import { casePolicySchema } from '../../core/engine/policy.ts';
import type { JobSpec } from '../../core/engine/suite.ts';
import { servesRepository } from '../../core/owner/repositories.ts';
import { DEFAULT_SUITE } from '../../core/protocol/job.ts';
import { withSkips } from '../../core/suites/class-skips.ts';
import { checksCases } from '../../core/suites/registry.ts';
import { type EnrolledAgent, enrolledAgents } from '../fleet/agents.ts';
import type { Database } from '../store/database.ts';
import { leanJobOf } from '../store/specs.ts';

/** The latest base that was tested on the agent's class, if it is idle and has a use for that. */
export async function idleBuildFor(db: Database, agentId: string): Promise<IdleBuild | undefined> {
  const agents = await enrolledAgents(db, { hostOf: agentId });
  const agent = agents.find(({ id }) => id === agentId);
  if (!agent?.abilities.includes(BUILDS_WHEN_IDLE) || agent.pause) return undefined;
  const { host, devices, repositories, warmTrees, work } = agent;
  // No lease stands for the build, so nothing would keep another agent's timing from starting beside it.
  const hasNeighbour = agents.some((it) => it !== agent && it.connected);
  if (hasNeighbour || work.length > 0) return undefined;

  const names = await db.repository.findMany({ select: { name: true } });
  const served = names.map(({ name }) => name).filter((it) => servesRepository(repositories, it));
  const job = await db.job.findFirst({
    where: {
      suite: DEFAULT_SUITE,
      class: { in: devices.map((device) => classOf(device, host)) },
      // Nights and bisections have old bases, and build variants of them.
      run: { repositoryName: { in: served }, baseTrust: 'trusted', priority: { gte: 0 } },
    },
    orderBy: { id: 'desc' },
    select: { id: true, class: true },
  });
  const lean = job && (await leanJobOf(db, job.id));
  if (!lean) return undefined;
  const { repository, spec } = lean;
  const { tree } = spec.base;
  const warmUp = await warmUpFor(db, agent, { repository, class: job.class ?? '', spec });
  if (!warmUp && warmTrees.includes(tree)) return undefined;
  return { jobId: job.id, repository, recipe: spec.build, tree, warmUp };
}

/** Every op of a job's base but for the skips, on those of an agent's devices that could run it. */
async function warmUpFor(
  db: Database,
  { abilities, devices, host, drains, standings }: EnrolledAgent,
  job: { repository: string; class: string; spec: JobSpec },
): Promise<WarmUp | undefined> {
  if (!abilities.includes(WARMS_WHEN_IDLE) || !checksCases(job.spec)) return undefined;
  const deviceIds = devices
    .filter((device) => classOf(device, host) === job.class)
    .map(({ id }) => id)
    .filter((id) => !drains.has(id) && (standings.get(id)?.state ?? 'fit') === 'fit');
  if (deviceIds.length === 0) return undefined;

  const where = { repositoryName: job.repository, class: job.class };
  const onBase = { ...job.spec, head: job.spec.base };
  const spec = withSkips(onBase, await db.classSkip.findMany({ where })) ?? onBase;
  const { skips, workers, twin, hangTimeoutSeconds, compileTimeoutSeconds } = spec.policy;
  const kept = { skips, workers, twin, hangTimeoutSeconds, compileTimeoutSeconds };
  return { class: job.class, deviceIds, env: spec.base.env, policy: casePolicySchema.parse(kept) };
}
