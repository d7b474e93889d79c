import type { Steps } from '../engine/steps.ts';
import type { SideName } from '../protocol/job.ts';
import type { CompilationEvidence } from '../protocol/pipelines.ts';
import { type CompileRequest, compilePipelines, type WantedPipeline } from './compiling.ts';
import type { HarnessTarget } from './launch.ts';
import { type CasePipelines, compilationOf, differingPipelines } from './pipeline-changes.ts';

/** A case that both sides support, with its place in each side's listing. */
export interface PlacedCase extends CasePipelines {
  places: Record<SideName, number>;
}

export interface CompilerComparison extends Pick<CompileRequest, 'mode' | 'workers'> {
  cases: PlacedCase[];
  targetOf: (side: SideName) => HarnessTarget;
  /** For each side. What is not compiled by then has no row. */
  limitSeconds: number;
}

/** The compiler's statistics of what differs in these cases, for a suite that only shows them. */
export function* compareCompilers(comparison: CompilerComparison): Steps<CompilationEvidence> {
  const { cases, targetOf, ...request } = comparison;
  const compared = cases.map((it) => ({ ...it, ...differingPipelines(it) }));
  function* compile(side: SideName) {
    const wanted = new Map<string, WantedPipeline>();
    for (const { places, [side]: pipelines } of compared) {
      for (const pipeline of pipelines.filter(({ objection }) => !objection)) {
        wanted.set(pipeline.key, { pipeline, place: places[side] });
      }
    }
    const { results } = yield* compilePipelines({
      ...request,
      ...targetOf(side),
      wanted: [...wanted.values()],
      // So a compile that is only slow ends with the limit, and is no hang.
      compileSeconds: 2 * request.limitSeconds,
      activity: `reading the compiler's statistics of ${side}`,
    });
    return results;
  }
  const results = { base: yield* compile('base'), head: yield* compile('head') };
  const compiled = [...results.head.values()].filter(({ statistics }) => statistics).length;
  return compilationOf({ kept: cases, compared }, results, compiled);
}
