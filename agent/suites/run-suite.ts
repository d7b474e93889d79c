import type { Evidence } from '../../core/protocol/evidence.ts';
import type { SuiteSpec } from '../../core/protocol/job.ts';
import { beforeCrossCheck } from '../../core/suites/ops/cross-check/choice.ts';
import type { OpsEvidence } from '../../core/suites/ops/evidence.ts';
import { Ledger } from '../../core/suites/ops/ledger.ts';
import { planOps } from '../../core/suites/ops/plan/plan.ts';
import type { Program } from '../../core/suites/ops/plan/session.ts';
import type { OpsPolicy } from '../../core/suites/ops/policy.ts';
import { type Layer, Recorder } from '../layer/recorder.ts';
import { GPU_SETTING } from '../platforms/host-variables.ts';
import { launchOf, type Runner } from './execute.ts';
import { type Combine, runCrossChecks } from './run-cross-checks.ts';
import { runModel } from './run-model.ts';
import { runTiming } from './run-timing.ts';

export type { Program };

export interface Programs {
  head: Program;
  base?: Program;
}

export interface SuiteRun extends Runner {
  spec: SuiteSpec;
  programs: Programs;
  /** For a change that edits both the tests and what they test. */
  combine?: Combine;
  /** The timing suite leaves it off. */
  layer: Layer;
  /** Where the models that are fetched are kept. */
  modelsFolder: string;
  /** On an abort, what the running batch has shown so far is still recorded. */
  keepsResults?: boolean;
  /** Awaited before anything else runs, so that a batch is on record before it starts. */
  record: (evidence: Evidence) => Promise<void>;
}

/** Does what a suite's plan asks, until it asks no more. */
export async function runSuite(run: SuiteRun): Promise<void> {
  const { spec, programs, combine, layer, modelsFolder, record, keepsResults, ...runner } = run;
  const { env } = runner.transport;
  // The host's own GPU settings are part of what a person needs to see the same result.
  const inherited = Object.fromEntries(
    Object.entries(env).filter(([name]) => GPU_SETTING.test(name)),
  );
  const complete = (program: Program): Program => ({
    ...program,
    env: { ...inherited, ...program.env },
  });
  const head = complete(programs.head);
  const base = programs.base && complete(programs.base);
  if (spec.suite === 'timing') {
    if (!base) throw new TypeError('Timing needs both sides.');
    return runTiming({ policy: spec.policy, base, head, modelsFolder, record }, runner);
  }
  if (spec.suite === 'model') {
    if (!base) throw new TypeError('The model suite needs both sides.');
    const sides = { base, head };
    return runModel({ policy: spec.policy, programs: sides, layer, modelsFolder, record }, runner);
  }

  const { policy } = spec;
  const own = { layer, policy, programs: { head, base }, record, keepsResults };
  if (!base || !combine || !policy.testChange?.withBackend) return void (await runOps(own, runner));

  const ledger = new Ledger();
  const enter = (item: OpsEvidence): Promise<void> => {
    ledger.add(item);
    return record(item);
  };
  const spent = await runOps({ ...own, policy: beforeCrossCheck(policy), record: enter }, runner);
  await runCrossChecks({
    ...{ policy, ledger, spent, base, record },
    combine: async (tests) => {
      const combined = await combine(tests);
      return combined && 'file' in combined ? complete(combined) : combined;
    },
    runOps: (suite) => runOps({ ...suite, layer }, runner),
  });
}

export interface OpsRun extends Pick<SuiteRun, 'keepsResults'> {
  policy: OpsPolicy;
  programs: Programs;
  record: (evidence: OpsEvidence) => Promise<void>;
}

/** Gives the seconds that the cases took. */
async function runOps(run: OpsRun & { layer: Layer }, runner: Runner): Promise<number> {
  const { policy, programs, record, keepsResults } = run;
  const { head, base } = programs;
  const { os, cores } = runner.transport;
  const recorder = new Recorder(run, runner);
  let spent = 0;
  await recorder.begin();
  const plan = planOps(policy, { os, cores, head, base });
  let step = plan.next();
  while (!step.done && !recorder.mustStop) {
    if (!outlastsAbort(step.value, run)) runner.signal.throwIfAborted();
    if ('record' in step.value) {
      await record(step.value.record);
      step = plan.next();
    } else {
      const command = step.value.run;
      const program = programs[command.side] ?? head;
      const launch = {
        ...launchOf(command, program),
        keepsResults,
      };
      const execution = await recorder.execute(launch);
      if (!command.listOnly) spent += execution.seconds;
      step = plan.next(execution);
    }
  }
  return spent;
}

function outlastsAbort(step: { record: Evidence } | { run: unknown }, run: OpsRun): boolean {
  return run.keepsResults === true && 'record' in step && step.record.type === 'trials';
}
