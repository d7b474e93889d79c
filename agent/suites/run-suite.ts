import { join, posix } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Execution } from '../../core/engine/process/execution.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import { budgetOf } from '../../core/engine/slicing.ts';
import type {
  ActionName,
  Combination,
  ControlChoice,
  PlanStep,
  ReplyOf,
  RequestOf,
} from '../../core/engine/steps.ts';
import type { SuiteSpec } from '../../core/engine/suite.ts';
import { ShaderIndex } from '../../core/layer/shader-index.ts';
import type { SideName } from '../../core/protocol/job.ts';
import { logicOf } from '../../core/suites/loaded-logic.ts';
import { checksCases, suiteNamed } from '../../core/suites/registry.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { withTimeLeft } from '../../core/time-left.ts';
import { pushBinaries } from '../bundles/push-binaries.ts';
import { openRelease } from '../bundles/releases/release.ts';
import { keyOf } from '../cache/lru-folders.ts';
import { readSensors } from '../devices/sensors.ts';
import { GPU_SETTING } from '../platforms/host-variables.ts';
import { ownLibrariesFirst } from '../platforms/program-paths.ts';
import type { LayerLocation } from '../toolchains/build-probe-and-layer.ts';
import type { ScratchFolder } from '../transports/scratch-folder.ts';
import type { Transport } from '../transports/transport.ts';
import { harnessStatus, underHarness } from './harness.ts';
import { recallOrRun } from './kept-output.ts';
import { LayerRecorder } from './layer-recorder.ts';
import { hasCurl } from './llama-server-client.ts';
import { placeModels, readModelHeader } from './model-files.ts';
import { type LaunchContext, type ObservedLaunch, runProgram } from './run-program.ts';
import { runTogether } from './run-together.ts';

export type CombineSides = (tests: SideName) => Promise<Combination>;

export interface SidePrograms {
  head: Program;
  base?: Program;
}

export interface SuiteRun extends LaunchContext {
  spec: SuiteSpec;
  programs: SidePrograms;
  /** For a change that edits both the tests and what they test. */
  combine?: CombineSides;
  layer: LayerLocation;
  /** Where the models that are fetched are kept. */
  modelsFolder: string;
  /** Where the output of repeatable launches is kept. Without it, none is. */
  outputsFolder?: string;
  /** Awaited before anything else runs, so that a batch is on record before it starts. */
  record: (evidence: Evidence) => Promise<void>;
}

type Handlers = {
  [Name in ActionName]: (request: RequestOf<Name>) => ReplyOf<Name> | Promise<ReplyOf<Name>>;
};

/** Does what a suite's plan asks, until it asks no more. */
export async function runSuite(given: SuiteRun): Promise<void> {
  const {
    spec,
    transport,
    signal,
    programs: { head, base },
  } = given;
  const programs = {
    head: withHostSettings(head, transport),
    base: base && withHostSettings(base, transport),
  };
  const progress = withTimeLeft(given.progress, { budgetSeconds: budgetOf(spec.policy) });
  const run = { ...given, programs, progress };
  const suite = suiteNamed(spec.suite);
  const isRecorded = checksCases(spec) && suite.needs(spec.policy).layer;
  const recorder = isRecorded ? new LayerRecorder({ ...run, policy: spec.policy }, run) : undefined;
  await recorder?.begin();
  let scratch: Promise<ScratchFolder> | undefined;
  const handlers = handlersFor(run, recorder, () => {
    scratch ??= transport.scratch();
    return scratch;
  });
  try {
    const { os, cores } = transport;
    const plan = logicOf(spec.suite).plan(spec.policy, {
      os,
      cores,
      ...programs,
      canCombine: Boolean(run.combine),
      harness: harnessStatus(run.layer),
    });
    for (let step = plan.next(); !step.done && !recorder?.mustStop; ) {
      if (!(run.keepsResults && recordsResults(step.value))) signal.throwIfAborted();
      step = plan.next(await perform(handlers, step.value));
    }
  } finally {
    await (await scratch)?.remove();
  }
}

function perform<Name extends ActionName>(handlers: Handlers, step: PlanStep<Name>): unknown {
  return handlers[step.action](step.request);
}

/** The host's own GPU settings are part of what a person needs to see the same result. */
function withHostSettings(program: Program, { env }: Transport): Program {
  const inherited = Object.entries(env).filter(([name]) => GPU_SETTING.test(name));
  return { ...program, env: { ...Object.fromEntries(inherited), ...program.env } };
}

function handlersFor(
  run: SuiteRun,
  recorder: LayerRecorder | undefined,
  scratch: () => Promise<ScratchFolder>,
): Handlers {
  const { programs, transport, signal } = run;
  const execute = async (asked: ObservedLaunch, program: Program): Promise<Execution> => {
    const launch = asked.script
      ? await underHarness(asked, program, { ...run, scratch: await scratch() })
      : asked;
    if (recorder && !launch.withoutLayer) return recorder.execute(launch);
    return runProgram(launch, program, run);
  };
  return {
    run(launch) {
      const program = launch.program ?? programs[launch.side] ?? programs.head;
      const { identity } = program;
      if (!launch.isRepeatable || !identity || !run.outputsFolder) return execute(launch, program);
      const twin = checksCases(run.spec) && run.spec.policy.twin;
      const key = keyOf(
        identity,
        program.env,
        run.layer,
        twin,
        launch.args,
        launch.env,
        launch.script,
      );
      return recallOrRun(launch, join(run.outputsFolder, key), (onOutput) =>
        execute({ ...launch, onOutput }, program),
      );
    },
    // A suite records only what its schemas describe, and the lab checks that again.
    record: (evidence) => run.record(evidence as Evidence),
    log: run.log,
    runTogether(launches) {
      return runTogether(launches, transport, this.run);
    },
    async readSensors({ device, afterSeconds }) {
      if (afterSeconds > 0) run.progress({ activity: 'waiting for the GPU to settle' });
      await delay(afterSeconds * 1000);
      return readSensors(transport, { name: device, id: programs.head.deviceId }, signal);
    },
    placeModels: (models) => placeModels(models, run.modelsFolder, run),
    readModelHeader: (model) => readModelHeader(model, run.modelsFolder, run),
    placeControl: (control) => placeControl(control, run),
    async combine(tests) {
      const combined = (await run.combine?.(tests)) ?? null;
      return combined && 'file' in combined ? withHostSettings(combined, transport) : combined;
    },
    readShaders: async (side) => new ShaderIndex(await programs[side]?.readShaders?.()),
    async writeFile({ name, text }) {
      const folder = await scratch();
      return { folder: folder.path, path: await folder.write(name, text) };
    },
    hasCurl: () => hasCurl(run),
  };
}

/** The control runs with none of head's variables, since those may be what makes head fail. */
async function placeControl(
  { archive, device: backend, env }: ControlChoice,
  run: SuiteRun,
): Promise<ReplyOf<'placeControl'>> {
  const { transport, modelsFolder: kept } = run;
  if (archive) {
    const release = await openRelease(archive, { ...run, kept, os: transport.os });
    if ('problem' in release) return release;
    return { ...(await pushBinaries(release, env, transport)), backend };
  }
  const { file, tools } = run.programs.head;
  const { os, env: hosts } = transport;
  const libraries = ownLibrariesFirst(posix.dirname(file), { ...hosts, ...env }, os);
  return { file, tools, backend, env: { ...env, ...libraries } };
}

function recordsResults({ action, request }: PlanStep): boolean {
  return action === 'record' && request.type === 'trials';
}
