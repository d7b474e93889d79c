import type { Config } from '../config/config.ts';
import { settingsOf } from '../config/suite-settings.ts';
import { isLavapipe, LAVAPIPE_VARIABLES } from '../devices/device.ts';
import type { BasePolicy, CasePolicy } from '../engine/policy.ts';
import type { JobFacts, JobLearnings, JobSpec } from '../engine/suite.ts';
import type { BuildRecipe, Side, SideName } from '../protocol/job.ts';
import { suiteNamed } from '../suites/registry.ts';
import { askedOf, type RunOptions } from '../suites/run-options.ts';
import { sameVariables, type Variables } from '../variables.ts';
import { recipeFor } from './build-recipe.ts';
import type { PlannedJob } from './jobs.ts';
import { VARIANTS } from './variants.ts';

export interface FrozenRun extends Record<SideName, Side> {
  options: RunOptions;
  config: Config;
}

/** What the files that differ between the two trees say of a change. */
export type ChangeImpact = Pick<CasePolicy, 'wideningReason' | 'shadersOnly' | 'testsOnly'> &
  Pick<JobFacts, 'testChange' | 'removedTools'> &
  Pick<BuildRecipe, 'tools'>;

/** What earlier jobs taught the lab of this target and class. */
export type LearntFacts = Pick<JobFacts, 'recheckOnBase' | 'dispatchedLastNight' | 'noise'> &
  Pick<JobLearnings, 'workers'>;

/** A job's random seed, and its share of the run's false-alarm rate. */
export type JobRandomness = Pick<JobFacts, 'seed' | 'alpha'>;

const ANYTHING: ChangeImpact = {
  wideningReason: 'the sides have different variables',
  shadersOnly: false,
  testsOnly: false,
};

export function specOf(
  job: PlannedJob,
  run: FrozenRun,
  impact: ChangeImpact,
  { workers: safeWorkers, ...recalled }: LearntFacts,
  randomness: JobRandomness,
): JobSpec {
  const variant = job.target.variant && VARIANTS[job.target.variant];
  const shared = { ...variablesOf(job), ...variant?.env };
  const withShared = (side: Side): Side => ({ ...side, env: { ...shared, ...side.env } });
  const base = withShared(run.base);
  const head = withShared(run.head);
  // A variable can switch any code path, whatever files changed.
  const assumed = sameVariables(base.env, head.env) ? impact : { ...impact, ...ANYTHING };
  const usual = policyOf(job, run, { ...assumed, ...recalled, ...randomness, tellsEarly: true });
  const workers = fewest(safeWorkers, usual.workers);
  const policy = { ...usual, workers, ...variant?.policy?.(usual) };
  const build = recipeFor(suiteNamed(job.suite).needs(policy), run.config.build, impact.tools);
  const cmakeArgs = [...build.cmakeArgs, ...(variant?.cmakeArgs ?? [])];
  return { suite: job.suite, policy, build: { ...build, cmakeArgs }, base, head };
}

export function policyOf(
  { suite: name, target, twin }: PlannedJob,
  { config, options }: Pick<FrozenRun, 'config' | 'options'>,
  facts: JobFacts,
): BasePolicy {
  const suite = suiteNamed(name);
  const asked = askedOf(suite, options);
  const known = { ...facts, twin, isUnasked: !options.suites && target.suites.length > 1 };
  return suite.policyOf(settingsOf(suite, config, target, asked), known, asked);
}

/** The variables of a job's target on its device, before any variant's and the run's. */
export function variablesOf({ target, on }: PlannedJob): Variables {
  return { ...(on && isLavapipe(on.device) && LAVAPIPE_VARIABLES), ...target.env };
}

/** A learnt `-j` is the most that the class's driver survives, so a config can only lower it. */
function fewest(learnt: number | null, configured: number | null): number | null {
  if (learnt === null) return configured;
  return Math.min(learnt, configured ?? learnt);
}

/** The spec under which lost support, weakened tests and slowdowns are shown, and don't block. */
export function tolerant(spec: JobSpec): JobSpec {
  return { ...spec, policy: suiteNamed(spec.suite).accept?.(spec.policy) ?? spec.policy };
}
