import { randomInt } from 'node:crypto';
import type { JobSpec } from '../../core/engine/suite.ts';
import { byClass, type ConnectedDevice, canTake } from '../../core/planning/assign-tasks.ts';
import { HostOccupancy } from '../../core/planning/host-occupancy.ts';
import {
  type ChangeImpact,
  type FrozenRun,
  policyOf,
  specOf,
} from '../../core/planning/job-spec.ts';
import { alphaOf, type PlannedJob, type RunPlan } from '../../core/planning/jobs.ts';
import { atNight } from '../../core/planning/nightly-jobs.ts';
import { suiteNamed, withPolicy } from '../../core/suites/registry.ts';
import { devicesOf, type EnrolledAgent } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { reachOf, testChangeOf, toolsOf } from '../mirrors/change-analysis.ts';
import type { Database } from '../store/database.ts';
import type { Night, Run } from '../store/generated/client.ts';
import { knownResultsFor, recallDurations } from './known-results.ts';

/** Each planned job's spec, and the notes that the run shows about its plan. */
export async function makeJobSpecs(
  lab: Lab,
  { repositoryName, night }: { repositoryName: string; night: Night | null },
  run: FrozenRun,
  plan: RunPlan,
): Promise<{ specs: Map<PlannedJob, JobSpec>; notes: string[] }> {
  const mirror = await lab.mirrors.open(repositoryName);
  const specs = new Map<PlannedJob, JobSpec>();
  const notes = new Set(plan.notes);
  const reaches = new Map<string, ChangeImpact>();
  // A night covers changes that are merged already, so their changes to tests are not checked.
  const testChange = night ? undefined : await testChangeOf(mirror, run, run.config.build.target);
  for (const job of plan.jobs) {
    const start = night && (await lab.hooks.nightStartOf(lab, night, run, job));
    const own = { ...run, base: start?.base ?? run.base };
    const reach =
      reaches.get(own.base.tree) ?? (await reachOf(mirror, own, run.config.build.target));
    reaches.set(own.base.tree, reach);
    const chance = { seed: randomInt(2 ** 31), alpha: alphaOf(job, plan) };
    const { llamaTools } = suiteNamed(job.suite).needs(policyOf(job, own, chance));
    const tools = llamaTools ? await toolsOf(mirror, own) : {};
    const learnt = await knownResultsFor(lab.db, repositoryName, job);
    const spec = specOf(job, own, { ...reach, ...tools, testChange }, learnt, chance);
    specs.set(job, start ? atNight(spec, run, start) : spec);
    if (start?.note) notes.add(start.note);
  }
  return { specs, notes: [...notes] };
}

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
