import { randomInt } from 'node:crypto';
import type { JobSpec } from '../../core/engine/suite.ts';
import type { ChangeImpact, FrozenRun } from '../../core/planning/job-spec.ts';
import { policyOf, specOf } from '../../core/planning/job-spec.ts';
import type { PlannedJob, RunPlan } from '../../core/planning/jobs.ts';
import { alphaOf } from '../../core/planning/jobs.ts';
import { atNight } from '../../core/planning/nightly-jobs.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import type { Lab } from '../lab.ts';
import { reachOf, testChangeOf, toolsOf } from '../mirrors/change-analysis.ts';
import { startOf } from '../nightly/choose-base.ts';
import type { Night } from '../store/generated/client.ts';
import { recall } from './known-results.ts';

/** Each planned job's spec, and all that there is to say of the plan. */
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
  // A night covers changes that are merged already.
  const testChange = night ? undefined : await testChangeOf(mirror, run, run.config.build.target);
  for (const job of plan.jobs) {
    const start = night && (await startOf(lab, night, run, job));
    const own = { ...run, base: start?.base ?? run.base };
    const reach = reaches.get(own.base.tree) ?? (await reachOf(mirror, own));
    reaches.set(own.base.tree, reach);
    const chance = { seed: randomInt(2 ** 31), alpha: alphaOf(job, plan) };
    const { llamaTools } = suiteNamed(job.suite).needs(policyOf(job, own, chance));
    const tools = llamaTools ? await toolsOf(mirror, own) : {};
    const learnt = await recall(lab.db, repositoryName, job);
    const spec = specOf(job, own, { ...reach, ...tools, testChange }, learnt, chance);
    specs.set(job, start ? atNight(spec, run, start) : spec);
    if (start?.note) notes.add(start.note);
  }
  return { specs, notes: [...notes] };
}
