import * as z from 'zod';
import { pack } from '../cases/packing.ts';
import type { CaseFailure } from '../engine/evidence.ts';
import type { Execution } from '../engine/process/execution.ts';
import type { Steps } from '../engine/steps.ts';
import { FAULTS } from '../layer/variables.ts';
import type { PipelineStatistics } from '../protocol/pipelines.ts';
import { compileDeath, compileError } from './compile-failures.ts';
import { type HarnessTarget, runHarness } from './launch.ts';
import { readStatistics } from './pipeline-statistics.ts';
import type { TracedPipeline } from './traces.ts';
import { HarnessTranscript } from './transcript.ts';

const reportSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('start'), key: z.string() }),
  z.object({
    type: z.literal('compiled'),
    key: z.string(),
    /** A `VkResult`. */
    result: z.int(),
    microseconds: z.number(),
    /** As the SPIR-V declares it, for a driver that doesn't say. */
    sharedBytes: z.number(),
    statistics: z.record(z.string(), z.number()).default({}),
  }),
]);

/** A pipeline, and the place in the program's listing of a case that dispatches it. */
export interface WantedPipeline {
  pipeline: TracedPipeline;
  place: number;
}

export type CompileResult =
  | { statistics: PipelineStatistics; failure?: undefined }
  | { statistics?: undefined; failure: CaseFailure };

class CompileTranscript extends HarnessTranscript<z.infer<typeof reportSchema>> {
  readonly compiled = new Map<string, CompileResult>();
  readonly underWay = new Set<WantedPipeline>();
  /** It is of one suspect, which is compiled again by itself. */
  readonly isRepeat: boolean;
  readonly #wanted: Map<string, WantedPipeline>;

  constructor(wanted: WantedPipeline[], isRepeat: boolean) {
    super(reportSchema);
    this.isRepeat = isRepeat;
    this.#wanted = new Map(wanted.map((it) => [it.pipeline.key, it]));
  }

  protected take(report: z.infer<typeof reportSchema>): boolean {
    const wanted = this.#wanted.get(report.key);
    if (!wanted || this.compiled.has(report.key)) return false;
    if (report.type === 'start') {
      this.underWay.add(wanted);
      return false;
    }
    this.underWay.delete(wanted);
    const statistics = {
      'shared-memory': report.sharedBytes,
      ...readStatistics(report.statistics),
      'compile-time': Math.round(report.microseconds / 1000),
    };
    const failure = report.result !== 0 && compileError(wanted.pipeline, report.result, this.tail);
    this.compiled.set(report.key, failure ? { failure } : { statistics });
    return true;
  }
}

export interface CompileRequest extends HarnessTarget {
  mode: 'test' | 'perf';
  wanted: WantedPipeline[];
  workers: number;
  /** The longest that one compile may take, and that all may. */
  compileSeconds: number;
  limitSeconds: number;
  activity: string;
}

/** A pipeline from a cache would have no time, and under some drivers no statistics. */
const NO_SHADER_CACHE = { MESA_SHADER_CACHE_DISABLE: 'true', __GL_SHADER_DISK_CACHE: '0' };

/** What a change breaks is clear after a few. A hang costs minutes, and so counts for more. */
const MAX_DEATHS = 32;
const DEATHS_PER_HANG = 16;

/**
 * Gives pipelines of a dry pass to the real driver, and returns what became of each by its key.
 * One that is missing was not reached.
 */
export function* compilePipelines(
  request: CompileRequest,
): Steps<{ results: Map<string, CompileResult>; seconds: number }> {
  const results = new Map<string, CompileResult>();
  let left = request.wanted;
  let seconds = 0;
  // Each compile that was under way at a crash is repeated alone, to find the guilty one.
  const suspects: WantedPipeline[] = [];
  for (let deaths = 0; left.length > 0 && seconds < request.limitSeconds && deaths < MAX_DEATHS; ) {
    const suspect = suspects.shift();
    const wanted = suspect ? [suspect] : left;
    const transcript = new CompileTranscript(wanted, suspect !== undefined);
    const limitSeconds = request.limitSeconds - seconds;
    const execution = yield* launch({ ...request, wanted, limitSeconds }, transcript);
    seconds += execution.seconds;
    for (const [key, result] of transcript.compiled) results.set(key, result);
    if (!isDeathInCompile(transcript, execution) && !suspect) break;
    deaths += settleDeath(transcript, execution, { results, suspects });
    left = left.filter(({ pipeline }) => !results.has(pipeline.key));
  }
  return { results, seconds };
}

function isDeathInCompile({ underWay }: CompileTranscript, { stoppedFor }: Execution): boolean {
  return underWay.size > 0 && stoppedFor !== 'budget';
}

/** Blames or suspects the compiles that were under way, and returns what that counts for. */
function settleDeath(
  transcript: CompileTranscript,
  execution: Execution,
  { results, suspects }: { results: Map<string, CompileResult>; suspects: WantedPipeline[] },
): number {
  if (!isDeathInCompile(transcript, execution)) return 0;
  // Any result holds the watchdog off, so all that are under way at a hang have taken too long.
  const hung = execution.stoppedFor === 'silence';
  if (!hung && !transcript.isRepeat) suspects.push(...transcript.underWay);
  else {
    for (const { pipeline } of transcript.underWay) {
      results.set(pipeline.key, { failure: compileDeath(pipeline, execution) });
    }
  }
  return hung ? DEATHS_PER_HANG : 1;
}

function launch(
  { wanted, workers, ...request }: CompileRequest,
  transcript: CompileTranscript,
): Steps<Execution> {
  const keys = wanted.map(({ pipeline }) => pipeline.key);
  return runHarness({
    ...request,
    script: [
      ['compile'],
      ['workers', 1],
      ['brief'],
      ['compilers', Math.min(workers, wanted.length)],
      ['cases', pack(wanted.map(({ place }) => place))],
      ['pipelines', keys.sort().join()],
    ],
    transcript,
    env: NO_SHADER_CACHE,
    hangSeconds: request.compileSeconds,
    // The layer is needed only to inject faults, and to keep a guilty shader's SPIR-V.
    withoutLayer: !transcript.isRepeat && !request.program.env[FAULTS],
    isRepeatable: true,
  });
}
