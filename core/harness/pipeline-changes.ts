import { opOf } from '../cases/case.ts';
import { groupBy } from '../group-by.ts';
import type { SideName } from '../protocol/job.ts';
import {
  type CaseSample,
  type CompilationEvidence,
  MAX_EXAMPLES,
  type MeasuredPipeline,
  type NamedPipeline,
  type PathChange,
} from '../protocol/pipelines.ts';
import type { CompileResult } from './compiling.ts';
import { nameOfPipeline } from './trace-diff.ts';
import type { TracedPipeline } from './traces.ts';

/** What one of head's cases dispatches on each side, less what is known to be the same on both. */
export interface CasePipelines {
  name: string;
  base: TracedPipeline[];
  head: TracedPipeline[];
}

/** Leaves out the pipelines that both sides dispatch. */
export function differingPipelines({ name, base, head }: CasePipelines): CasePipelines {
  const onlyIn = (own: TracedPipeline[], other: TracedPipeline[]): TracedPipeline[] =>
    own.filter(({ key }) => !other.some((it) => it.key === key));
  return { name, base: onlyIn(base, head), head: onlyIn(head, base) };
}

/** `kept` are the cases that both sides support, and `compared` the pipelines that were to be compiled. */
export function compilationOf(
  { kept, compared }: Record<'kept' | 'compared', CasePipelines[]>,
  results: Record<SideName, Map<string, CompileResult>>,
  compiled: number,
): CompilationEvidence {
  const changed = kept
    .map(differingPipelines)
    .filter(({ base, head }) => base.length + head.length > 0);
  return {
    type: 'compilation',
    compiled,
    changedCases: changed.length,
    paths: pathChanges(changed),
    measured: measurePipelines(compared, results),
  };
}

function sampleOf(cases: { name: string }[]): CaseSample {
  const names = [...new Set(cases.map(({ name }) => name))];
  const ops = [...new Set(names.map(opOf))];
  return { count: names.length, ops, examples: names.slice(0, MAX_EXAMPLES) };
}

function named(pipeline: TracedPipeline): NamedPipeline {
  return { name: nameOfPipeline(pipeline), constants: pipeline.constants };
}

/** Base's pipeline of the same name, or else the only one that it has in place of head's only one. */
function counterpartOf(
  pipeline: TracedPipeline,
  { base, head }: CasePipelines,
): TracedPipeline | undefined {
  const namesakes = base.filter(({ name }) => name === pipeline.name);
  const twin = namesakes.find(({ constants }) => constants.join() === pipeline.constants.join());
  return twin ?? namesakes[0] ?? (base.length === 1 && head.length === 1 ? base[0] : undefined);
}

/** Each of head's pipelines that compiled, once for each of base's that it takes the place of. */
function measurePipelines(
  cases: CasePipelines[],
  results: Record<SideName, Map<string, CompileResult>>,
): MeasuredPipeline[] {
  const uses = cases.flatMap((it) =>
    it.head.map((pipeline) => ({ name: it.name, pipeline, was: counterpartOf(pipeline, it) })),
  );
  const replacing = new Set(uses.filter(({ was }) => was).map(({ pipeline }) => pipeline.key));
  // A new case says nothing against a pipeline that older cases can compare.
  const telling = uses.filter(({ pipeline, was }) => was || !replacing.has(pipeline.key));
  const pairs = groupBy(telling, ({ pipeline, was }) => `${pipeline.key} ${was?.key}`);
  return [...pairs.values()].flatMap((users) => {
    const [{ pipeline, was }] = users;
    const head = results.head.get(pipeline.key)?.statistics;
    const base = (was && results.base.get(was.key)?.statistics) ?? null;
    // One of base's that was not reached must not make head's look new.
    const isKnown = !was || was.objection !== undefined || results.base.has(was.key);
    return head && isKnown ? [{ ...named(pipeline), cases: sampleOf(users), base, head }] : [];
  });
}

/** The cases that now take other pipelines or other constants. An edit of a shader is neither. */
function pathChanges(cases: CasePipelines[]): PathChange[] {
  const onlyIn = (own: TracedPipeline[], other: TracedPipeline[]): NamedPipeline[] => {
    const others = new Set(other.map((it) => JSON.stringify(named(it))));
    return own.map(named).filter((it) => !others.has(JSON.stringify(it)));
  };
  const moved = cases
    .map(({ name, base, head }) => ({ name, from: onlyIn(base, head), to: onlyIn(head, base) }))
    .filter(({ from, to }) => from.length + to.length > 0);
  return [...groupBy(moved, ({ from, to }) => JSON.stringify([from, to])).values()]
    .map((alike) => ({ from: alike[0].from, to: alike[0].to, cases: sampleOf(alike) }))
    .sort((a, b) => b.cases.count - a.cases.count);
}
