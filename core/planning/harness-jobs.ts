import type { Host } from '../devices/device.ts';
import { groupBy } from '../group-by.ts';
import type { BuildRecipe } from '../protocol/job.ts';
import { suiteNamed } from '../suites/registry.ts';
import { listed } from '../text-format.ts';
import type { HostedDevice, PlannedJob, RunPlan } from './jobs.ts';

/** What is known of a run before anything is built. */
export interface HarnessConditions {
  /** Its source has the part of ggml's API that the harness calls. */
  hasGgml: boolean;
  build: BuildRecipe;
  enrolled: HostedDevice[];
}

/** llama.cpp has its ggml under `ggml/`. */
export const isGgmlHeader = (path: string): boolean => /(^|\/)include\/ggml-backend\.h$/.test(path);

const needsHarness = ({ suite }: PlannedJob): boolean => suiteNamed(suite).needsHarness === true;

/**
 * Puts a note in the place of each job that is known to find no harness. A target's only job stays,
 * and ends unjudged, so that a target which tested nothing is never green.
 */
export function withoutHarnessless(plan: RunPlan, conditions: HarnessConditions): RunPlan {
  const hasOthers = ({ target }: PlannedJob): boolean =>
    plan.jobs.some((job) => job.target.name === target.name && !needsHarness(job));
  const dropped = plan.jobs.filter(
    (job) => needsHarness(job) && hasOthers(job) && whyNoHarness(job, conditions),
  );
  const alike = groupBy(dropped, (job) => `${job.suite} ${whyNoHarness(job, conditions)}`);
  const notes = [...alike.values()].map((jobs) => {
    const [job] = jobs;
    const targets = listed([...new Set(jobs.map(({ target }) => target.name))]);
    return `The ${job.suite} suite did not run for ${targets}: ${whyNoHarness(job, conditions)}.`;
  });
  return {
    jobs: plan.jobs.filter((job) => !dropped.includes(job)),
    notes: [...plan.notes, ...notes],
  };
}

function whyNoHarness(
  { on }: PlannedJob,
  { hasGgml, build, enrolled }: HarnessConditions,
): string | null {
  if (!hasGgml) return "the source has no `ggml-backend.h`, so vklab's harness can't work with it";
  const linking = build.cmakeArgs.findLast((argument) =>
    argument.startsWith('-DBUILD_SHARED_LIBS'),
  );
  if (/=(OFF|NO|FALSE|0)$/i.test(linking ?? ''))
    return "vklab's harness can't load into a static build";
  const host = enrolled.find(({ device }) => device === on?.device)?.host;
  return host && !canPreload(host) ? `vklab has no harness for ${host.os} on ${host.arch}` : null;
}

function canPreload({ os, arch }: Host): boolean {
  return ['linux', 'android'].includes(os) && !['arm', 'ia32'].includes(arch);
}
