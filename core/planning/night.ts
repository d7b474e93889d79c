import type { Config } from '../config/config.ts';
import type { JobSpec, Side } from '../protocol/job.ts';
import type { RunOptions } from '../protocol/run.ts';
import { listed } from '../words.ts';
import { type HostedDevice, type Plan, type PlannedJob, planJobs } from './jobs.ts';
import { sliceCount } from './slices.ts';
import { type FrozenRun, variablesOf } from './spec.ts';
import { makesADifference, variantOf } from './variants.ts';

/** Below all that somebody waits for. */
export const NIGHT_PRIORITY = -20;

const TIMING_BUDGET_SECONDS = 1800;

/** What an ops job is taken to last until a night has measured it. */
const GUESSED_SECONDS = { whole: 3600, selection: 300 };

/** What a night runs of one suite. */
export type Extent = Pick<RunOptions, 'selection' | 'budgetSeconds'>;

/** Where one job of a night takes up from. */
export interface Start {
  base: Side;
  /** How long the job took last time. */
  seconds: number | null;
  rotation: number;
}

/** Every target's suites, and its ops again under each variant that means something there. */
export function planNight(config: Config, options: RunOptions, enrolled: HostedDevice[]): Plan {
  const { suites, variants } = config.nightly;
  const plan = planJobs(config, { ...options, suites: options.suites ?? suites }, enrolled);
  // Every night would be unjudged in a repository that is not llama.cpp.
  const isWanted = ({ target, suite }: PlannedJob): boolean =>
    suite !== 'model' || (options.suites ?? target.suites).includes(suite);
  const asked = new Set(plan.jobs.map(({ target }) => target.name));
  const jobs: PlannedJob[] = [];
  const notes = [...plan.notes];
  // A run without jobs would never end.
  const wanted = plan.jobs.some(isWanted) ? plan.jobs.filter(isWanted) : plan.jobs;
  for (const job of wanted) {
    const { target, suite, on } = job;
    jobs.push(job);
    if (suite !== 'ops' || target.variant || !on) continue;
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

/** The budgets and scope that the config sets for pull requests don't hold at night. */
export function extentOf({ config, options }: FrozenRun, suite: PlannedJob['suite']): Extent {
  const configured = config.nightly[suite];
  const { ops, params } = options.selection;
  const usualBudget = suite === 'timing' ? TIMING_BUDGET_SECONDS : undefined;
  return {
    selection: (ops ?? params) === undefined ? configured.selection : options.selection,
    budgetSeconds: options.budgetSeconds ?? configured.budgetSeconds ?? usualBudget,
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

/** Widens the spec that a job would have by day, and cuts it into slices. */
export function atNight(spec: JobSpec, run: FrozenRun, start: Start): JobSpec {
  const { selection, budgetSeconds = null } = extentOf(run, spec.suite);
  const { sliceSeconds } = run.config.nightly;
  if (spec.suite === 'timing') {
    const slices = sliceCount(budgetSeconds ?? 0, sliceSeconds);
    const night = { selection, budgetSeconds, slices, rotation: start.rotation };
    return { ...spec, policy: { ...spec.policy, ...night } };
  }
  if (spec.suite === 'model') {
    return { ...spec, policy: { ...spec.policy, selection, budgetSeconds, removedTools: [] } };
  }
  const guess = GUESSED_SECONDS[(selection.ops ?? selection.params) ? 'selection' : 'whole'];
  const seconds = Math.min(start.seconds ?? guess, budgetSeconds ?? Number.POSITIVE_INFINITY);
  const slices = sliceCount(seconds, sliceSeconds);
  const night = { selection, budgetSeconds, slices, tellsEarly: false, allowWeakenedTests: true };
  return { ...spec, policy: { ...spec.policy, ...night, scope: 'all' } };
}
