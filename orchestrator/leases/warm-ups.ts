import { WARMS_WHEN_IDLE, type WarmUp } from '../../core/api/idle-build.ts';
import { classOf } from '../../core/devices/classes.ts';
import { casePolicySchema } from '../../core/engine/policy.ts';
import type { JobSpec } from '../../core/engine/suite.ts';
import { withSkips } from '../../core/suites/class-skips.ts';
import { checksCases } from '../../core/suites/registry.ts';
import type { EnrolledAgent } from '../fleet/agents.ts';
import type { Database } from '../store/database.ts';

/** Every op of a job's base but for the skips, on those of an agent's devices that could run it. */
export async function warmUpFor(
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
