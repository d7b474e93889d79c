import * as z from 'zod';
import { opOf } from '../cases/case.ts';
import type { CaseFailure } from '../engine/evidence.ts';
import { deathOf, describeExit, type Execution } from '../engine/process/execution.ts';
import type { Steps } from '../engine/steps.ts';
import { groupBy } from '../group-by.ts';
import { type HarnessTarget, runHarness, startProblemOf } from '../harness/launch.ts';
import {
  type CaseTrace,
  pipelineReportSchema,
  type TracedPipeline,
  UNSUPPORTED,
} from '../harness/traces.ts';
import { HarnessTranscript } from '../harness/transcript.ts';
import type { Variables } from '../variables.ts';
import { graphOf } from './cases.ts';
import { type GraphOutcome, type GraphReport, graphReportSchema, outcomeOf } from './outcome.ts';
import { scriptOf } from './script.ts';

export type { GraphOutcome };

export interface GraphRequest extends HarnessTarget {
  names: string[];
  workers: number;
  activity: string;
  hangSeconds: number;
  /** No graph is started after this long, and those that are left get no outcome. */
  seconds?: number;
  env?: Variables;
  /** How often each graph runs on the GPU. */
  repeats?: number;
  /** An error of the validation layer's fails the graph that it comes in, so they run one by one. */
  validates?: boolean;
  /**
   * ggml is told that a subgroup has this many invocations. A graph whose shaders could tell that
   * it has not is unsupported.
   */
  reportedSubgroup?: number;
}

const reportSchema = z.discriminatedUnion('type', [
  graphReportSchema,
  pipelineReportSchema,
  // The CPU's part of a graph comes between these two.
  z.object({ type: z.enum(['start', 'gpu']), place: z.int() }),
]);

const MAX_PIPELINES = 10_000;

class GraphTranscript extends HarnessTranscript<z.infer<typeof reportSchema>> {
  readonly reports = new Map<string, GraphReport>();
  readonly underWay = new Map<string, 'start' | 'gpu'>();
  readonly pipelines: TracedPipeline[] = [];
  /** The validation layer's first error in each graph. */
  readonly violations = new Map<string, string>();
  readonly #names: string[];

  constructor(names: string[], validates: boolean) {
    super(reportSchema, validates);
    this.#names = names;
  }

  protected take(report: z.infer<typeof reportSchema>): boolean {
    if (report.type === 'pipeline') {
      if (this.pipelines.length < MAX_PIPELINES) this.pipelines.push(report);
      return false;
    }
    const name = this.#names[report.place];
    if (name === undefined || this.reports.has(name)) return false;
    if (report.type !== 'graph') {
      this.underWay.set(name, report.type);
      // Setting the device up is no part of a graph.
      this.violation = null;
      return false;
    }
    this.underWay.delete(name);
    if (this.violation) this.violations.set(name, this.violation);
    this.violation = null;
    this.reports.set(name, report);
    return true;
  }
}

type Ending =
  | { report: GraphReport; pipelines: TracedPipeline[]; violation?: string }
  | { death: CaseFailure; isOnGpu: boolean };

const A_DAY = 86_400;

/** One process. */
function* launch(request: GraphRequest, names: string[], seconds: number) {
  const { names: _, seconds: __, workers, repeats = 2, validates = false, ...rest } = request;
  const { reportedSubgroup = 0, ...target } = rest;
  const script = [
    ['graphs'],
    ['workers', validates ? 1 : Math.min(workers, names.length)],
    ['repeats', repeats],
    ['reported-subgroup', reportedSubgroup],
    ['milliseconds', Math.ceil(1000 * Math.min(seconds, A_DAY))],
    ...names.flatMap((name) => scriptOf(graphOf(name))),
  ];
  const transcript = new GraphTranscript(names, validates);
  return { transcript, execution: yield* runHarness({ ...target, script, transcript }) };
}

/** Adds what one process showed, and returns the batches that must follow it, the next one last. */
function settle(
  endings: Map<string, Ending>,
  names: string[],
  transcript: GraphTranscript,
  execution: Execution,
): string[][] {
  const { reports, underWay, pipelines, violations } = transcript;
  for (const [name, report] of reports)
    endings.set(name, { report, pipelines, violation: violations.get(name) });
  if (transcript.closed) return [];
  const waiting = names.filter((name) => !reports.has(name) && !underWay.has(name));
  // A graph is blamed for a death only if it also dies in a process of its own.
  if (names.length > 1) return [waiting, ...[...underWay.keys()].map((name) => [name])];
  for (const [name, stage] of underWay)
    endings.set(name, { death: deathOf(execution), isOnGpu: stage === 'gpu' });
  return [];
}

function problemOf(transcript: GraphTranscript, execution: Execution): string | null {
  const { closed, reports, underWay, problem } = transcript;
  const diedIdle = !closed && reports.size + underWay.size === 0;
  const death = diedIdle ? `it ended before its first graph (${describeExit(execution)})` : null;
  return startProblemOf(transcript, execution) ?? problem ?? death;
}

/** Each death costs two processes, and a hang a timeout in each. */
const MAX_DEATHS_PER_OP = 8;

/** A trace has no time limit, so it leaves out the rest of an op that hangs or keeps crashing. */
function hopelessOps(endings: Map<string, Ending>): Set<string> {
  const deaths = [...endings].flatMap(([name, it]) =>
    'death' in it ? { op: opOf(name), outcome: it.death.outcome } : [],
  );
  const hopeless = [...groupBy(deaths, ({ op }) => op)].filter(
    ([, all]) => all.length >= MAX_DEATHS_PER_OP || all.some(({ outcome }) => outcome === 'hung'),
  );
  return new Set(hopeless.map(([op]) => op));
}

function* execute(request: GraphRequest): Steps<Map<string, Ending> | { problem: string }> {
  const endings = new Map<string, Ending>();
  let seconds = request.seconds ?? A_DAY;
  const batches = [[...new Set(request.names)]];
  for (let batch = batches.pop(); batch; batch = batches.pop()) {
    const hopeless = request.repeats === 0 ? hopelessOps(endings) : null;
    const names = batch.filter((name) => !hopeless?.has(opOf(name)));
    // A suspect is tried even when the time is up.
    const allowed = names.length === 1 ? A_DAY : seconds;
    if (names.length === 0 || allowed <= 0) continue;
    const { transcript, execution } = yield* launch(request, names, allowed);
    const problem = problemOf(transcript, execution);
    if (problem) return { problem };
    seconds -= execution.seconds;
    batches.push(...settle(endings, names, transcript, execution));
  }
  return endings;
}

function* mapEndings<Result>(request: GraphRequest, map: (ending: Ending, name: string) => Result) {
  const endings = yield* execute(request);
  if ('problem' in endings) return endings;
  return new Map([...endings].map(([name, ending]) => [name, map(ending, name)]));
}

function outcomeOfEnding(ending: Ending): GraphOutcome {
  if ('report' in ending) {
    const { report, violation } = ending;
    return { ...outcomeOf(report, violation), seconds: report.microseconds / 1e6 };
  }
  const { death, isOnGpu } = ending;
  if (isOnGpu) return { status: death.outcome === 'hung' ? 'hung' : 'crashed', failure: death };
  return { status: 'discarded', message: `the CPU ${death.outcome} on it` };
}

/** Runs each graph on the CPU and on the GPU, and compares the two. */
export function* runGraphs(
  request: GraphRequest,
): Steps<Map<string, GraphOutcome> | { problem: string }> {
  if (!request.reportedSubgroup) return yield* mapEndings(request, outcomeOfEnding);
  // Only a trace shows a graph's shaders before they run.
  const traced = yield* mapEndings({ ...request, repeats: 0, seconds: A_DAY }, outcomeOfEnding);
  if ('problem' in traced) return traced;
  const declined = new Map([...traced].filter(([, { status }]) => status === 'unsupported'));
  const names = request.names.filter((name) => traced.has(name) && !declined.has(name));
  const outcomes = yield* mapEndings({ ...request, names }, outcomeOfEnding);
  return 'problem' in outcomes ? outcomes : new Map([...declined, ...outcomes]);
}

/** Stands for the hash of a graph at which the backend aborts with this message. */
export const hashOfAbort = (message: string): string => `abort: ${message}`;

/** Its `cost` is the graph's work. */
export interface GraphTrace extends CaseTrace {
  /** Those of its largest dispatch. */
  invocations?: number;
}

/** What each graph would ask of the GPU. It runs nothing. */
export function traceGraphs(
  request: GraphRequest,
): Steps<Map<string, GraphTrace> | { problem: string }> {
  return mapEndings({ ...request, repeats: 0 }, (ending, name): GraphTrace => {
    const untraced = { hash: 'death', pipelines: [], commands: 0, cost: graphOf(name).work };
    if ('death' in ending) return untraced;
    const outcome = outcomeOf(ending.report);
    if (outcome.status === 'failed') return { ...untraced, hash: hashOfAbort(outcome.message) };
    if (outcome.status !== 'passed') return { ...untraced, hash: UNSUPPORTED };
    const { hash = null, exactHash, pipelines = [], commands = 0, invocations } = ending.report;
    return {
      ...untraced,
      hash,
      exactHash,
      commands,
      invocations,
      pipelines: pipelines.flatMap((number) => ending.pipelines[number] ?? []),
    };
  });
}
