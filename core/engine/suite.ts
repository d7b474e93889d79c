import type * as z from 'zod';
import type { TestChange } from '../cases/test-change.ts';
import type { Dispatch } from '../layer/evidence.ts';
import type { ChosenTwin } from '../layer/twin.ts';
import type { Model } from '../options/model-source.ts';
import type { OptionTable, OptionValues } from '../options/option.ts';
import type { BuildRecipe, Side, SideName, SuiteKind } from '../protocol/job.ts';
import type { JobResult } from '../protocol/result.ts';
import type { ShellCommand } from '../shell.ts';
import type { Noise } from '../statistics/noise.ts';
import type { Durations } from './durations.ts';
import type { BasePolicy } from './policy.ts';
import type { Steps, SuiteHost } from './steps.ts';

/**
 * All that the lab knows of a suite. A suite does no I/O: its plan asks the agent for what it
 * needs, and its verdict follows from its policy and evidence alone.
 */
export interface Suite<Policy extends BasePolicy = BasePolicy, Evidence = { type: string }> {
  /** In `--suite`, `vklab.yml` and the API. */
  name: string;
  /** Over its column in the dashboard. */
  title: string;
  /** As in "No perf case matches". */
  caseNoun: string;
  /** The policy of a `correctness` suite is a `CasePolicy`, and its evidence fits the `Ledger`. */
  kind: SuiteKind;
  /** Nothing else may run or be built on the host meanwhile. */
  needsQuietHost: boolean;
  /** Its policy has a `twin`. */
  runsUnderTwin: boolean;
  /** Its evidence may be judged before it ends, with no more risk of a false red. */
  givesEarlyVerdict: boolean;
  /** Only some repositories can run it, so neither a night nor a flag adds it to a target. */
  runsOnlyWhenNamed: boolean;
  /** It runs all of the test program's cases, so it has variants and shows what a device supports. */
  coversEveryOp: boolean;
  /** No shader runs in it. So compile-only devices can serve it, and it tests no shader. */
  executesNothing?: boolean;
  /** It has no way to run without the harness, so it is left out where there can be none. */
  needsHarness?: boolean;

  options: OptionTable;
  policySchema: z.ZodType<Policy>;
  evidenceSchemas: readonly z.ZodObject<{ type: z.ZodLiteral<string> }>[];

  /** `settings` are the values of its options that count, and `asked` those that the run gave. */
  policyOf(settings: OptionValues, facts: JobFacts, asked: OptionValues): Policy;
  needs(policy: Policy): SuiteNeeds;
  /**
   * Imports its plan and judge, which only those who run or judge a job need. All else of a suite is
   * loaded by each command that takes options or talks to a lab, and so should import little.
   */
  loadLogic(): Promise<SuiteLogic<Policy, Evidence>>;
  /** What else changes in a policy that is narrowed to some cases, as a bisection or a peer does. */
  narrow(policy: Policy, narrowing: Narrowing): Partial<Policy>;
  /** The policy under which findings that a maintainer has accepted no longer block. */
  accept?(policy: Policy): Policy;
  /** A night's budget, unless the config sets one. */
  nightlyBudgetSeconds?: number;
  /** What changes in a policy at night, besides its selection and budget. */
  atNight?(policy: Policy, night: NightFacts): Partial<Policy>;
  /** What changes in a policy to spread its job over idle devices. */
  split?(policy: Policy, capacity: SplitCapacity): Partial<Policy>;
  /** Only for a suite whose cases are not the test program's. Both answer without running it. */
  ownCases?: { areSelectedBy(policy: Policy): boolean; isNamedBy(entry: string): boolean };
}

/** The bulk of a suite. */
export interface SuiteLogic<Policy extends BasePolicy = BasePolicy, Evidence = { type: string }> {
  plan(policy: Policy, host: SuiteHost): Steps<unknown>;
  /** Nothing that the agent concluded may be taken on trust. */
  judge(evidence: Evidence[], policy: Policy, rebuild?: RebuildSteps): SuiteJudgement;
}

/** A suite and its policy, which is all that a job on programs built elsewhere needs. */
export type SuiteSpec<Policy extends BasePolicy = BasePolicy> = { suite: string; policy: Policy };

/** All that an agent needs to run a job, and that the orchestrator needs to judge it. */
export type JobSpec<Policy extends BasePolicy = BasePolicy> = SuiteSpec<Policy> &
  Record<SideName, Side> & { build: BuildRecipe };

/** What a job needs of each side's build, and of the host. */
export interface SuiteNeeds {
  testProgram?: boolean;
  /** llama.cpp's `llama-bench`. */
  modelBench?: boolean;
  /** Those of llama.cpp's other tools that both sides have. */
  llamaTools?: boolean;
  /** Released binaries that both sides run, so that nothing is built. */
  archive?: Model;
  /** vklab's Vulkan layer: `required` is worth waiting for its build. Without this it stays off. */
  layer?: 'optional' | 'required';
  validationLayer?: boolean;
}

/** What earlier jobs on a target and a kind of device leave for later ones. */
export interface JobLearnings {
  /** Cases that did not pass, which base runs again to find fixes. */
  recheckOnBase: string[];
  /** A lower `-j`, when base too dies under the present one. */
  workers: number | null;
  dispatched: Dispatch[];
  durations: Durations;
  noise: Record<string, Noise>;
  /** Where the next night goes on in the rotation through all perf cases. */
  rotation: number;
}

/** What is known of a job besides its options. */
export interface JobFacts {
  seed: number;
  wideningReason?: string | null;
  shadersOnly?: boolean;
  /** Its share of the run's false-alarm rate. */
  alpha?: number;
  twin?: ChosenTwin | null;
  testsOnly?: boolean;
  testChange?: TestChange;
  /** Those of llama.cpp's tools that base has and head lacks. */
  removedTools?: string[];
  /** A lab shows a first red while the job goes on. */
  tellsEarly?: boolean;
  /** The run names no suites, so its options may be meant for another. */
  isUnasked?: boolean;
  recheckOnBase?: 'all' | string[];
  dispatchedLastNight?: Dispatch[];
  noise?: Record<string, Noise>;
}

export interface NightFacts {
  /** About how long a task may hold a device. */
  sliceSeconds: number;
  /** How long the job took on its last night. */
  lastSeconds: number | null;
  rotation: number;
}

export interface SplitCapacity {
  durations: Durations;
  /** The devices that the job could have to itself at once. */
  idleDevices: number;
}

export interface Narrowing {
  cases: string[];
  repeats: number;
  /** The failure shows only among other cases. */
  neighbours: boolean;
  /** In place of the job's own. */
  seed?: number;
}

export interface SuiteJudgement {
  /** A suite fills in only the parts that are its own. */
  result: Partial<JobResult> & Pick<JobResult, 'verdict' | 'reason'>;
  /** The lab is at fault, and the job should be tried again, elsewhere if possible. */
  labFault: boolean;
  learnt: Partial<JobLearnings>;
}

/** How to get head's program on another machine: commands that build it, and where it lands. */
export interface RebuildSteps {
  commands: Omit<ShellCommand, 'env'>[];
  file: string;
  /** The same for base's tests on head's backend. */
  withBaseTests?: RebuildSteps;
}
