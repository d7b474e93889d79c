import { type Config, opsSettingsOf, timingSettingsOf } from '../config/config.ts';
import type { Device } from '../devices/device.ts';
import type { BuildRecipe, JobSpec, Side, Variables } from '../protocol/job.ts';
import type { RunRequest } from '../protocol/run.ts';
import { type OpsPolicy, opsPolicySchema } from '../suites/ops/policy.ts';
import { type TimingPolicy, timingPolicyOf } from '../suites/timing/policy.ts';
import type { PlannedJob } from './jobs.ts';
import { modelPolicyOf, withTools } from './model-spec.ts';
import { VARIANTS } from './variants.ts';

export interface FrozenRun extends Pick<RunRequest, 'base' | 'head' | 'options'> {
  config: Config;
}

/** What the files that differ between the two trees say of a change. */
export type Reach = Pick<OpsPolicy, 'affected' | 'testsOnly' | 'testChange'> &
  Pick<BuildRecipe, 'tools'> & { removedTools?: string[] };

/** What earlier jobs taught the lab of this target and class. */
export type Learnt = Pick<OpsPolicy, 'recheckOnBase' | 'workers'> &
  Partial<Pick<OpsPolicy, 'dispatchedLastNight'> & Pick<TimingPolicy, 'noise'>>;

/** The coin of a timing job, and its share of the run's error. */
export type Chance = Pick<TimingPolicy, 'seed' | 'alpha'>;

const ANYTHING: Reach = { affected: null, testsOnly: false };

/** A run's choices win over its target's, and those over the lab's defaults. */
export function specOf(
  job: PlannedJob,
  run: FrozenRun,
  reach: Reach,
  learnt: Learnt,
  chance: Chance,
): JobSpec {
  const { config, options } = run;
  const variant = job.target.variant && VARIANTS[job.target.variant];
  const shared = { ...variablesOf(job), ...variant?.env };
  const withShared = (side: Side): Side => ({ ...side, env: { ...shared, ...side.env } });
  const base = withShared(run.base);
  const head = withShared(run.head);
  if (job.suite === 'model') return { ...modelSpecOf(job, run, reach, learnt), base, head };
  // A variable can switch any code path, whatever files changed.
  const reached = sameVariables(base.env, head.env) ? reach : ANYTHING;
  const settings = opsSettingsOf(config, job.target);
  const workers = fewest(learnt.workers, settings.workers);
  if (job.suite === 'timing') {
    const rest = { ...reached, ...chance, workers, skips: settings.skips, noise: learnt.noise };
    const policy = timingPolicyOf(options, timingSettingsOf(config, job.target), rest);
    const build = policy.models.length > 0 ? withModelBench(config.build) : config.build;
    return { suite: job.suite, policy, build, base, head };
  }
  const policy = opsPolicySchema.parse({
    ...settings,
    ...reached,
    testChange: reach.testChange,
    selection: options.selection,
    repeats: options.repeats,
    scope: options.scope ?? settings.scope,
    budgetSeconds: options.budgetSeconds ?? settings.budgetSeconds,
    hangTimeoutSeconds: options.hangTimeoutSeconds ?? settings.hangTimeoutSeconds,
    compileTimeoutSeconds: options.compileTimeoutSeconds ?? settings.compileTimeoutSeconds,
    workers,
    twin: job.twin,
    tellsEarly: true,
    recheckOnBase: learnt.recheckOnBase,
    dispatchedLastNight: learnt.dispatchedLastNight,
  });
  const cmakeArgs = [...config.build.cmakeArgs, ...(variant?.cmakeArgs ?? [])];
  const build = { ...config.build, cmakeArgs };
  return {
    suite: job.suite,
    policy: { ...policy, ...variant?.policy?.(policy) },
    build,
    base,
    head,
  };
}

function modelSpecOf(
  job: PlannedJob,
  run: FrozenRun,
  { tools = [], removedTools = [] }: Reach,
  learnt: Learnt,
): Omit<Extract<JobSpec, { suite: 'model' }>, 'base' | 'head'> {
  const { config } = run;
  const policy = modelPolicyOf(job, run, learnt.recheckOnBase);
  if (policy.archive) return { suite: 'model', policy, build: config.build };
  const { allowWeakenedTests = false } = opsSettingsOf(config, job.target);
  return {
    suite: 'model',
    policy: { ...policy, removedTools, allowWeakenedTests },
    build: withTools(config.build, tools),
  };
}

/** The variables of a job's target on its device, before any variant's and the run's. */
export function variablesOf({ target, on }: PlannedJob): Variables {
  return { ...(on && defaultVariablesOf(on.device)), ...target.env };
}

function withModelBench(build: BuildRecipe): BuildRecipe {
  const cmakeArgs = [...build.cmakeArgs, '-DLLAMA_BUILD_TOOLS=ON'];
  return { ...build, cmakeArgs, modelBench: 'llama-bench' };
}

/** Unchanged ggml fails on lavapipe's cooperative matrices, which would hide real regressions. */
function defaultVariablesOf(device: Device): Variables {
  return /llvmpipe/i.test(device.name) ? { GGML_VK_DISABLE_COOPMAT: '1' } : {};
}

function sameVariables(a: Variables, b: Variables): boolean {
  return Object.keys({ ...a, ...b }).every((name) => a[name] === b[name]);
}

/** A learnt `-j` is the most that the class's driver survives, so a config can only lower it. */
function fewest(learnt: number | null, configured: number | undefined): number | null {
  if (learnt === null) return configured ?? null;
  return Math.min(learnt, configured ?? learnt);
}

/** The spec under which lost support, weakened tests and slowdowns are shown, and don't block. */
export function tolerant(spec: JobSpec): JobSpec {
  if (spec.suite === 'timing')
    return { ...spec, policy: { ...spec.policy, failOverPercent: null } };
  if (spec.suite === 'model')
    return { ...spec, policy: { ...spec.policy, allowWeakenedTests: true } };
  return { ...spec, policy: { ...spec.policy, allowLostSupport: true, allowWeakenedTests: true } };
}
