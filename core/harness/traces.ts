import * as z from 'zod';
import { opOf } from '../cases/case.ts';
import { pack } from '../cases/packing.ts';
import type { CaseFailure } from '../engine/evidence.ts';
import { deathOf } from '../engine/process/execution.ts';
import type { Launch } from '../engine/process/launch.ts';
import type { Steps } from '../engine/steps.ts';
import { type HarnessTarget, runHarness, startProblemOf } from './launch.ts';
import { HarnessTranscript } from './transcript.ts';

const digits = z.string().length(16);
const objection = z.string().max(500);

export const pipelineReportSchema = z.object({
  type: z.literal('pipeline'),
  /** Equal for the same code, constants and flags, in any build. */
  key: digits,
  /** ggml's name for it. Several can share one, and it is empty where ggml gives none. */
  name: z.string().max(200),
  /** The key of its SPIR-V in a `ShaderIndex`. */
  shader: digits,
  /** The length of its SPIR-V. */
  words: z.int().default(0),
  constants: z.array(z.number()).max(64),
  /** Why it does not fit the device's limits, as a clause. */
  objection: objection.optional(),
});
export type TracedPipeline = Omit<z.infer<typeof pipelineReportSchema>, 'type'>;

const traceReportSchema = z.object({
  type: z.literal('trace'),
  place: z.int(),
  printed: z.string(),
  hash: digits.optional(),
  exactHash: digits.optional(),
  pipelines: z.array(z.int()).optional(),
  commands: z.int().default(0),
  cost: z.number().default(0),
  emptyDispatches: z.int().optional(),
  objections: z.array(objection).optional(),
});

const nameReportSchema = z.object({ type: z.literal('name'), name: z.string().max(200) });

const reportSchema = z.discriminatedUnion('type', [
  traceReportSchema,
  pipelineReportSchema,
  nameReportSchema,
]);

/** What ggml would ask of the GPU for one case. */
export interface CaseTrace {
  /** `unsupported` for a case that ggml declines. Null if it did what a trace can't show. */
  hash: string | null;
  /** With all that is in the push constants. If it is equal, so are the traces. */
  exactHash?: string;
  pipelines: TracedPipeline[];
  /** Its dispatches, fills, and copies from one tensor to another. */
  commands: number;
  /** Grows with the time that the CPU's reference takes. */
  cost: number;
  /** Its dispatches of no workgroup. */
  emptyDispatches?: number;
  /** What its dispatches and bindings ask beyond the device's limits, as `PIPELINE: clause`. */
  objections?: string[];
}

export const UNSUPPORTED = 'unsupported';

/** One side's traces. A case that is missing could not be traced. */
export interface SideTraces {
  /** By the case's name. */
  cases: Map<string, CaseTrace>;
  /** The words in the backend's library among which are the names of all its pipelines. */
  names: Set<string>;
  /** How the program died on the way, and the cases that it was at. */
  deaths: { suspects: string[]; failure: CaseFailure }[];
}

/** Six times what ggml's suite has today. */
const MAX_PIPELINES = 10_000;
const MAX_NAMES = 50_000;

class TraceTranscript extends HarnessTranscript<z.infer<typeof reportSchema>> {
  readonly traces = new Map<number, CaseTrace>();
  readonly names = new Set<string>();
  readonly #pipelines: TracedPipeline[] = [];
  readonly #wanted: Map<number, string>;

  constructor(wanted: Map<number, string>) {
    super(reportSchema);
    this.#wanted = wanted;
  }

  protected take(report: z.infer<typeof reportSchema>): boolean {
    if (report.type === 'name') {
      if (this.names.size < MAX_NAMES) this.names.add(report.name);
      return false;
    }
    if (report.type === 'pipeline') {
      if (this.#pipelines.length < MAX_PIPELINES) this.#pipelines.push(report);
      return false;
    }
    const { place, printed, commands, cost, emptyDispatches, objections } = report;
    const name = this.#wanted.get(place);
    if (name === undefined || this.traces.has(place) || !printed.includes(`${name}: `))
      return false;
    const declined = printed.includes('): not supported') ? UNSUPPORTED : null;
    const pipelines = (report.pipelines ?? [])
      .map((number) => this.#pipelines[number])
      .filter((it) => it !== undefined);
    const hash = report.hash ?? declined;
    this.traces.set(place, {
      exactHash: report.exactHash,
      hash,
      pipelines,
      commands,
      cost,
      emptyDispatches,
      objections,
    });
    return true;
  }
}

export interface TraceRequest extends HarnessTarget, Partial<Pick<Launch, 'env' | 'withoutLayer'>> {
  mode: 'test' | 'perf';
  /** The names of the cases to trace, by their places in the program's listing. */
  cases: Map<number, string>;
  workers: number;
  /** Only what the cases dispatch is wanted. Their hashes can't be compared, and no `names` come. */
  isBrief?: boolean;
  activity: string;
}

/** A dry pass compiles nothing and waits for nothing, so it is never silent for long. */
const HANG_SECONDS = 30;
const MAX_DEATHS = 8;

/**
 * Traces cases without running them. The first process buffers its reports, so only a later one can
 * show where the program dies, and that one starts over. It then goes on without the ops that it was at.
 */
export function* traceCases(request: TraceRequest): Steps<SideTraces | { problem: string }> {
  const { cases, workers, isBrief, ...launch } = request;
  const traced: SideTraces = { cases: new Map(), names: new Set(), deaths: [] };
  let left = cases;
  for (let attempt = 0; left.size > 0 && attempt <= MAX_DEATHS; attempt++) {
    const transcript = new TraceTranscript(left);
    const script = [['trace'], ['workers', workers], ['cases', pack(left.keys())]];
    if (isBrief) script.push(['brief']);
    if (attempt === 0) script.push(['buffered']);
    const execution = yield* runHarness({
      ...launch,
      script,
      transcript,
      hangSeconds: HANG_SECONDS,
      isRepeatable: true,
    });
    const problem = startProblemOf(transcript, execution);
    if (problem) return { problem };
    if (attempt === 0 && !transcript.closed) continue;
    addReports(traced, transcript, left);
    if (transcript.closed) break;
    left = new Map([...left].filter(([place]) => !transcript.traces.has(place)));
    // Workers take cases in order, so the first that are missing were under way.
    const suspects = [...left.values()].slice(0, workers);
    traced.deaths.push({ suspects, failure: deathOf(execution) });
    const ops = new Set(suspects.map(opOf));
    left = new Map([...left].filter(([, name]) => !ops.has(opOf(name))));
  }
  return traced;
}

function addReports(
  traced: SideTraces,
  transcript: TraceTranscript,
  names: Map<number, string>,
): void {
  for (const [place, trace] of transcript.traces) addTrace(traced, names.get(place) ?? '', trace);
  for (const name of transcript.names) traced.names.add(name);
}

/** Several cases can have one name, and are then one case to vklab. */
function addTrace({ cases }: SideTraces, name: string, trace: CaseTrace): void {
  const other = cases.get(name);
  cases.set(name, other && other.hash !== trace.hash ? joined(other, trace) : trace);
}

function joined(first: CaseTrace, second: CaseTrace): CaseTrace {
  const hashes = first.hash && second.hash && new Set([...first.hash.split(' '), second.hash]);
  return {
    hash: hashes && [...hashes].sort().join(' '),
    pipelines: [...new Set([...first.pipelines, ...second.pipelines])],
    commands: first.commands + second.commands,
    cost: first.cost + second.cost,
    emptyDispatches: first.emptyDispatches ?? second.emptyDispatches,
    objections: first.objections ?? second.objections,
  };
}
