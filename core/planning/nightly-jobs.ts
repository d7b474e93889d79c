import type { Config } from '../config/config.ts';
import type { BasePolicy } from '../engine/policy.ts';
import type { JobSpec } from '../engine/suite.ts';
import { budgetSeconds } from '../options/shared.ts';
import type { Side } from '../protocol/job.ts';
import { suiteNamed, withPolicy } from '../suites/registry.ts';
import type { RunOptions } from '../suites/run-options.ts';
import { listed } from '../text-format.ts';
import { type FrozenRun, variablesOf } from './job-spec.ts';
import { type HostedDevice, type PlannedJob, planJobs, type RunPlan } from './jobs.ts';
import { makesADifference, variantOf } from './variants.ts';

/** Below all that somebody waits for. */
export const NIGHT_PRIORITY = -20;

/** What a night runs of one suite. */
export type NightExtent = Pick<BasePolicy, 'selection' | 'budgetSeconds'>;

/** What a nightly job inherits from the previous night. */
export interface NightJobStart {
  base: Side;
  /** How long the job took last time. */
  seconds: number | null;
  rotation: number;
}

/** Every target's suites, and its ops again under each variant that means something there. */
export function planNight(config: Config, options: RunOptions, enrolled: HostedDevice[]): RunPlan {
  const { variants } = config.nightly;
  const suites = options.suites ?? suitesAtNight(config);
  const plan = planJobs(config, { ...options, suites }, enrolled);
  // Every night would be unjudged in a repository that is not llama.cpp.
  const isWanted = ({ target, suite }: PlannedJob): boolean =>
    !suiteNamed(suite).runsOnlyWhenNamed || (options.suites ?? target.suites).includes(suite);
  const asked = new Set(plan.jobs.map(({ target }) => target.name));
  const jobs: PlannedJob[] = [];
  const notes = [...plan.notes];
  // A run without jobs would never end.
  const wanted = plan.jobs.some(isWanted) ? plan.jobs.filter(isWanted) : plan.jobs;
  for (const job of wanted) {
    const { target, suite, on } = job;
    jobs.push(job);
    if (!suiteNamed(suite).coversEveryOp || target.variant || !on) continue;
    const idle = variants.filter((name) => !makesADifference(name, on.device, variablesOf(job)));
    const derived = variants
      .filter((name) => !idle.includes(name))
      .map((name) => variantOf(target, name));
    jobs.push(
      ...derived.filter(({ name }) => !asked.has(name)).map((it) => ({ ...job, target: it })),
    );
    if (idle.length === 0) continue;
    const names = listed(idle.map((name) => `\`${name}\``));
    notes.push(`Target ${target.name}: ${names} would change nothing on ${on.device.name}.`);
  }
  return { jobs, notes: [...new Set(notes)] };
}

/** A suite that must be named, and that no target names, is not planned and so leaves no note. */
function suitesAtNight({ nightly, targets }: Config): Config['nightly']['suites'] {
  const named = new Set(targets.flatMap(({ suites }) => suites));
  const wanted = nightly.suites.filter((it) => !suiteNamed(it).runsOnlyWhenNamed || named.has(it));
  return wanted.length > 0 ? wanted : nightly.suites;
}

/** The budgets and scope that the config sets for pull requests don't hold at night. */
export function extentOf({ config, options }: FrozenRun, suite: PlannedJob['suite']): NightExtent {
  const configured = config.nightly[suite];
  const { ops, params } = options.selection;
  const asked = budgetSeconds.schema.parse(options.budgetSeconds);
  return {
    selection: (ops ?? params) === undefined ? configured.selection : options.selection,
    budgetSeconds:
      asked ?? configured.budgetSeconds ?? suiteNamed(suite).nightlyBudgetSeconds ?? null,
  };
}

/** Whether a night's own options choose only some of the cases that the config asks for. */
export function narrowsCases({ selection, budgetSeconds }: RunOptions): boolean {
  return Boolean(selection.ops || selection.params || budgetSeconds);
}

/** The same for its jobs. */
export function narrowsJobs({ targets, device, suites }: RunOptions): boolean {
  return Boolean(targets ?? device ?? suites);
}

/** Widens a job's usual spec for a nightly run, and cuts it into slices. */
export function atNight(spec: JobSpec, run: FrozenRun, start: NightJobStart): JobSpec {
  const suite = suiteNamed(spec.suite);
  const widened = withPolicy(spec, extentOf(run, suite.name));
  const { sliceSeconds } = run.config.nightly;
  const night = { sliceSeconds, lastSeconds: start.seconds, rotation: start.rotation };
  return withPolicy(widened, suite.atNight?.(widened.policy, night) ?? {});
}
