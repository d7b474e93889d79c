import type { Evidence } from '../../core/protocol/evidence.ts';
import type { SuiteSpec } from '../../core/protocol/job.ts';
import { planOps } from '../../core/suites/ops/plan/plan.ts';
import type { Program } from '../../core/suites/ops/plan/session.ts';
import { type Layer, Recorder } from '../layer/recorder.ts';
import { GPU_SETTING } from '../platforms/host-variables.ts';
import { launchOf, type Runner } from './execute.ts';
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
  const { spec, programs, layer, modelsFolder, record, keepsResults, ...runner } = run;
  const { os, cores, env } = runner.transport;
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
  const recorder = new Recorder({ layer, policy, programs: { head, base }, record }, runner);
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
      step = plan.next(await recorder.execute(launch));
    }
  }
}

function outlastsAbort(step: { record: Evidence } | { run: unknown }, run: SuiteRun): boolean {
  return run.keepsResults === true && 'record' in step && step.record.type === 'trials';
}
