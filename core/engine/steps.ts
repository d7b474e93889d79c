import type { GgufHeader } from '../ggml/gguf-header.ts';
import type { ShaderIndex } from '../layer/shader-index.ts';
import type { Model } from '../options/model-source.ts';
import type { SideName } from '../protocol/job.ts';
import type { SensorReading, TimingProblem } from '../protocol/timing.ts';
import type { Variables } from '../variables.ts';
import type { Execution } from './process/execution.ts';
import type { Launch, Program } from './process/launch.ts';

/** What a suite is run with. */
export interface SuiteHost {
  os: string;
  cores: number;
  head: Program;
  base?: Program;
  /** Whether one side's tests can be put on the other side's backend. */
  canCombine?: boolean;
  /** A plan may give a launch a `script` only if this is there, and has no problem. */
  harness?: HarnessStatus;
}

export interface HarnessStatus {
  /** Why the host has no harness, as a clause. */
  problem: string | null;
}

/** One side's tests on the other side's backend, or why not. Null: both have the same tests. */
export type Combination = Program | { problem: string } | null;

/** Another backend or device, named as a user names it. */
export interface ControlChoice {
  archive?: Model;
  device?: string;
  env: Variables;
}

/** All that a plan can ask of the agent, with what each request takes and gives. */
export interface AgentActions {
  run(launch: Launch): Execution;
  /** Starts them in this order, with a folder to meet in, and waits for all. */
  runTogether(launches: Launch[]): Execution[];
  /** It is on record before the next step, so a batch is named before it starts. */
  record(evidence: { type: string }): void;
  log(line: string): void;
  /** Waits that long, and reads the sensors of the GPU with that name. */
  readSensors(request: { device: string; afterSeconds: number }): SensorReading | null;
  /** By source: each model's path on the host, or why there is none. */
  placeModels(models: Model[]): Map<string, string | TimingProblem>;
  readModelHeader(model: Model): GgufHeader | TimingProblem;
  placeControl(control: ControlChoice): Program | { problem: string };
  combine(tests: SideName): Combination;
  readShaders(side: SideName): ShaderIndex;
  /** Writes into a folder of the host's that lasts until the plan ends. */
  writeFile(file: { name: string; text: string }): { folder: string; path: string };
  /** Whether requests can be sent to a server on the host. */
  hasCurl(request: null): boolean;
}

export type ActionName = keyof AgentActions;
export type RequestOf<Name extends ActionName> = Parameters<AgentActions[Name]>[0];
export type ReplyOf<Name extends ActionName> = ReturnType<AgentActions[Name]>;

export type PlanStep<Name extends ActionName = ActionName> = {
  [Each in Name]: { action: Each; request: RequestOf<Each> };
}[Name];

/** A plan, or a part of one. It does no I/O: each `next` takes the reply to the last step. */
export type Steps<Value = void> = Generator<PlanStep, Value, unknown>;

export function* ask<Name extends ActionName>(
  action: Name,
  request: RequestOf<Name>,
): Steps<ReplyOf<Name>> {
  return (yield { action, request } as PlanStep) as ReplyOf<Name>;
}
