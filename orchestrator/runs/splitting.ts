import type { JobSpec } from '../../core/engine/suite.ts';
import type { ConnectedDevice } from '../../core/planning/assign-tasks.ts';
import { byClass, canTake } from '../../core/planning/assign-tasks.ts';
import { HostOccupancy } from '../../core/planning/host-occupancy.ts';
import type { PlannedJob } from '../../core/planning/jobs.ts';
import { suiteNamed, withPolicy } from '../../core/suites/registry.ts';
import type { EnrolledAgent } from '../fleet/agents.ts';
import { devicesOf } from '../fleet/devices.ts';
import type { Database } from '../store/database.ts';
import type { Run } from '../store/generated/client.ts';
import { recallDurations } from './known-results.ts';

/** Splits a run's long jobs over the devices that no other work is in line for. */
export async function splitJobs(
  db: Database,
  run: Pick<Run, 'repositoryName' | 'trust' | 'priority'>,
  specs: Map<PlannedJob, JobSpec>,
  fleet: EnrolledAgent[],
): Promise<Map<PlannedJob, JobSpec>> {
  const { repositoryName: repository, trust, priority } = run;
  const connected = devicesOf(fleet);
  const ofClass = byClass(connected);
  const hosts = new HostOccupancy(connected);
  const result = new Map(specs);
  for (const [job, spec] of specs) {
    const { on, suite, target } = job;
    const { split } = suiteNamed(suite);
    if (!on || !split) continue;
    const need = { repository, trust, suite, class: on.class, selector: target.device };
    const isFree = (it: ConnectedDevice): boolean =>
      !it.suite && canTake(need, it) && hosts.hasRoom(it, suite);
    const ahead = await db.task.count({
      where: { state: 'queued', job: { class: on.class, run: { priority: { gte: priority } } } },
    });
    const siblings = [...specs.keys()].filter(
      (it) => it.on?.class === on.class && it.suite === suite,
    );
    const chances = {
      durations: await recallDurations(db, repository, { target: target.name, ...on }),
      idleDevices: (ofClass(on).filter(isFree).length - ahead) / siblings.length,
    };
    result.set(job, withPolicy(spec, split(spec.policy, chances)));
  }
  return result;
}
