import { opOf, paramsOf } from '../../cases/case.ts';
import type { Catalogue } from '../../cases/catalogue.ts';
import { escapePattern } from '../../cases/selection.ts';
import type { BuiltShader } from '../../layer/shader-index.ts';
import type { Progress, SideName } from '../../protocol/job.ts';
import type { Variables } from '../../variables.ts';
import type { ServerReply } from './execution.ts';
import { type PrintedResult, Transcript } from './transcript.ts';

/** One side's `test-backend-ops`, on the device's host. */
export interface Program {
  file: string;
  env: Variables;
  /** The device's name for `-b`. Without it, the first one that the program tests is used. */
  backend?: string;
  /** The name that the device must turn out to have. */
  deviceName?: string;
  /** The probe's `id` for it. */
  deviceId?: string;
  /** Its PCI address, where the driver tells. */
  pci?: string;
  /** The side's `llama-bench`, where models are timed. */
  modelBench?: string;
  /** Those of llama.cpp's tools that the side has, by name, for the model suite. */
  tools?: Record<string, string>;
  /** The `GGML_VK_VISIBLE_DEVICES` that shows it every GPU that a model may be split over. */
  allGpus?: string;
  /** Stands for all of the build, the device and the driver. Only trusted code has one. */
  identity?: string;
  /** Reads those of its build, as far as they can be found. */
  readShaders?: () => Promise<BuiltShader[]>;
}

/** The arguments of `test-backend-ops`. */
export interface TestArguments {
  mode: 'test' | 'support' | 'perf';
  backend: string | null;
  ops?: string;
  params?: string;
  workers: number;
}

/**
 * How long a batch goes on after a new failure: enough for a small op to finish, so that its
 * failures are confirmed together.
 */
export const ALARM_SECONDS = 1;

/** Counts the cases of a whole job, for the progress display. */
export interface ProgressCounter {
  readonly counts: Omit<Progress, 'activity'>;
  /** Called before each process. */
  catchUp(): void;
  /** Called for each result that head prints. */
  add(result: PrintedResult): void;
}

/** How the runner is to watch a process. */
export interface WatchOptions {
  /** Over the side's own variables. */
  env: Variables;
  /** The cases should only be named. The runner stops the program if it computes one. */
  listOnly: boolean;
  /** The longest wait for the next result. */
  hangSeconds: number;
  /**
   * With the layer: how long the driver may spend on compiles, and on one fence, before the case
   * counts as hung.
   */
  compileSeconds?: number;
  fenceSeconds?: number;
  /** What is left of the budget. */
  limitSeconds: number;
  /** After this long, stop at the next result. Unlike the limit, it can't hide a hang. */
  pauseSeconds?: number;
  /** If such a case fails, the process is paused `ALARM_SECONDS` later. */
  isAlarming?: (name: string) => boolean;
  /** For the progress display. */
  activity: string;
  counter?: ProgressCounter;
}

/** One process of `test-backend-ops`. */
export interface TestCommand extends TestArguments, WatchOptions {
  side: SideName;
  /** Results under any other name are noise. Without it, every name counts. */
  isListed?: (name: string) => boolean;
  /** The ops of its cases, if what it dispatches is to count as tested. */
  opsUnderTest?: string[];
  /** An error of the validation layer's fails the next result. */
  validation: boolean;
}

/** Any process of a suite. Its lines go to the transcript. */
export interface Launch extends WatchOptions {
  side: SideName;
  /** A program to run in place of the side's own. */
  program?: Program;
  /** It runs without vklab's layer, and so without the twin and the injected faults. */
  withoutLayer?: boolean;
  file: string;
  args: string[];
  cwd?: string;
  transcript: Transcript;
  /** The ops of its cases, if what it dispatches is to count as tested. */
  opsUnderTest?: string[];
  client?: ServerClient;
  /** The harness is loaded into the program, and executes this in place of its `main`. */
  script?: string;
  /** It prints the same each time, so the agent may give what it printed in an earlier job. */
  isRepeatable?: boolean;
  /** The results that it has printed count even if it is stopped. */
  mayBeCutShort?: boolean;
}

/** Says what to ask a program that is a server. It is stopped when there is no more to ask. */
export interface ServerClient {
  isListening(): boolean;
  /** curl's arguments for the request that follows these replies. */
  nextRequest(replies: ServerReply[]): string[] | undefined;
}

export function launchOf(command: TestCommand, file: string): TestCommand & Launch {
  const transcript = new Transcript(command.isListed, command.validation);
  return {
    ...command,
    file,
    args: argumentsOf(command),
    transcript,
    mayBeCutShort: !command.listOnly,
  };
}

/** Whether the latest result is a failure that should pause the process. */
export function isAlarmed({ isAlarming }: WatchOptions, { results }: Transcript): boolean {
  const latest = results.at(-1);
  return latest?.verdict === 'failed' && isAlarming?.(latest.name) === true;
}

export function argumentsOf({ mode, backend, ops, params, workers }: TestArguments): string[] {
  const flags = { '-b': backend, '-o': ops, '-p': params, '-j': workers > 1 && String(workers) };
  return [mode, ...Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []))];
}

/** The room for `-o`. Linux allows 128 KiB an argument, and Windows 32 KiB a command line. */
export function filterLimit(os: string): number {
  return os === 'win32' ? 24_000 : 120_000;
}

interface CaseFilter {
  /** The value of `-o`, which is not needed when every case is wanted. */
  ops: string | undefined;
  /** The value of `-p`, for cases that `-o` can't name. */
  params?: string;
  /** Those of the wanted cases that it had room for. */
  cases: number[];
}

/** The program ends an entry of `-o` at the first comma after the first closing parenthesis. */
const isNameable = (name: string): boolean => /^[^,()]+\([^()]*\)$/.test(name);

/** The program's regular expressions recurse, so a long one can overflow its stack. */
const MAX_PATTERN_LENGTH = 4000;

/** A regular expression that matches this case's parameters. */
export function paramsPatternOf(name: string): string {
  return escapePattern(paramsOf(name));
}

/** Selects these cases, which must be of one op unless `-o` can name them all. */
export function filterOfNames(names: string[]): Pick<CaseFilter, 'ops' | 'params'> {
  if (names.every(isNameable)) return { ops: names.join() };
  const op = opOf(names[0] ?? '');
  const params = `^(${names.map(paramsPatternOf).join('|')})$`;
  return { ops: op.includes(',') ? undefined : op, params };
}

/** Selects exactly these cases, by op name wherever a whole op is wanted. */
export function filterFor(catalogue: Catalogue, wanted: number[], limit: number): CaseFilter {
  if (wanted.length === catalogue.names.length) return { ops: undefined, cases: wanted };
  const { whole, others } = catalogue.splitByOp(
    wanted.filter((id) => !catalogue.opOf(id).includes(',')),
  );
  if (whole.size === 0) return filterByName(catalogue, wanted, limit);
  const ops = [...whole.keys()];
  const nameable = others.filter((id) => isNameable(catalogue.nameOf(id)));
  const named = filterByName(catalogue, nameable, limit - ops.join().length);
  return {
    ops: [...ops, ...(named.ops ? [named.ops] : [])].join(),
    cases: [...[...whole.values()].flat(), ...named.cases].sort((a, b) => a - b),
  };
}

/**
 * The same cases as `filterFor`, in the form that the program reads fastest. From 0.27 on it compiles
 * a regular expression for each op name and each case of its suite, until one matches. One op name
 * so costs a second, which is more than a command line full of whole names.
 */
export function quickestFilter(catalogue: Catalogue, wanted: number[], limit: number): CaseFilter {
  const filter = filterFor(catalogue, wanted, limit);
  const { ops: shortest, params, cases } = filter;
  if (shortest === undefined || params !== undefined) return filter;
  const { whole, others } = catalogue.splitByOp(cases);
  const names = others.map((id) => catalogue.nameOf(id));
  const ops: string[] = [];
  let room = limit - shortest.length;
  for (const [op, ids] of [...whole].sort(([, a], [, b]) => a.length - b.length)) {
    const ofOp = ids.map((id) => catalogue.nameOf(id));
    const spelt = ofOp.every(isNameable) ? ofOp.join() : op;
    room -= spelt.length - op.length;
    if (room >= 0) names.push(spelt);
    else ops.unshift(op);
  }
  return { ops: [...names, ...ops].join(), cases };
}

/**
 * Selects single cases, for a build that may have more than it listed. Those that `-o` can't name
 * come last, one op at a time.
 */
export function filterByName(catalogue: Catalogue, wanted: number[], limit: number): CaseFilter {
  const nameable = wanted.filter((id) => isNameable(catalogue.nameOf(id)));
  const ofFirstOp = (id: number): boolean => catalogue.opOf(id) === catalogue.opOf(wanted[0] ?? id);
  const room = nameable.length > 0 ? limit : Math.min(limit, MAX_PATTERN_LENGTH);
  const cases: number[] = [];
  let length = 0;
  for (const id of nameable.length > 0 ? nameable : wanted.filter(ofFirstOp)) {
    length += catalogue.nameOf(id).length + 1;
    if (length > room && cases.length > 0) break;
    cases.push(id);
  }
  return { ...filterOfNames(cases.map((id) => catalogue.nameOf(id))), cases };
}
