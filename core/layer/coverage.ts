import { DEFAULT_SUITE } from '../protocol/job.ts';
import type { JobResult } from '../protocol/result.ts';
import type { ChangedShaders, JobShaders, RunShaders } from '../protocol/shaders.ts';
import type { Dispatch, DispatchesEvidence, LayerEvidence } from './evidence.ts';
import type { Recording } from './recording.ts';
import type { ShaderIndex } from './shader-index.ts';

const SLOWEST_KEPT = 3;

type Slowest = JobShaders['slowestCompiles'];

/** What head has that its dispatches are counted against. */
export function inventoryOf(
  head: ShaderIndex,
  base: ShaderIndex,
  dispatchedLastNight: Dispatch[],
): LayerEvidence {
  const lastNight = new Set(dispatchedLastNight.flatMap(({ shaders }) => shaders));
  return {
    type: 'shaders',
    built: head.shaders.length,
    changed: head.changedSince(base),
    kept: head.shaders.map(({ name }) => name).filter((name) => lastNight.has(name)),
  };
}

/** What one process, given cases of these ops, adds to the coverage. */
export function dispatchesOf(
  recording: Recording,
  index: ShaderIndex,
  ops: string[],
): DispatchesEvidence {
  const compiles = [...recording.pipelines.values()];
  const byKey = new Map(compiles.filter((it) => it.dispatched).map((it) => [it.shader, it]));
  const unidentified = [...byKey.values()].filter(
    ({ shader }) => index.namesOf(shader).length === 0,
  );
  const origins = unidentified.map((compile) => index.originsOf(compile));
  return {
    type: 'dispatches',
    ops,
    shaders: [...byKey.keys()].flatMap((key) => index.namesOf(key)),
    unidentified: unidentified.map(({ shader }) => shader),
    possible: origins.includes(null) ? null : [...new Set(origins.flatMap((some) => some ?? []))],
    slowestCompiles: slowestOf(
      compiles.map((compile) => ({ ...index.describe(compile), seconds: compile.seconds ?? 0 })),
    ),
  };
}

/** Each shader once. */
function slowestOf(compiles: Slowest): Slowest {
  const seen = new Set<string>();
  return compiles
    .toSorted((a, b) => b.seconds - a.seconds)
    .filter(({ key }) => !seen.has(key) && seen.add(key))
    .slice(0, SLOWEST_KEPT);
}

interface LastNightDispatches {
  dispatched: Dispatch[];
  /** Whether this job ran all the cases that head has of an op. */
  ranInFull: (op: string) => boolean;
}

/** Undefined where the layer did not record head. */
export function jobShadersOf(
  evidence: LayerEvidence[],
  lastNight: LastNightDispatches,
): JobShaders | undefined {
  const built = evidence.find((item) => item.type === 'shaders');
  const processes = evidence.filter((item) => item.type === 'dispatches');
  if (!built || processes.length === 0) return undefined;
  const dispatched = new Set(processes.flatMap(({ shaders }) => shaders));
  const possible = new Set(processes.flatMap((process) => process.possible ?? []));
  const anyIsPossible = processes.some((process) => process.possible === null);
  const statusOf = (name: string): keyof ChangedShaders => {
    if (dispatched.has(name)) return 'ran';
    return anyIsPossible || possible.has(name) ? 'unsure' : 'untested';
  };
  const kept = new Set(built.kept);
  return {
    built: built.built,
    dispatched: dispatched.size,
    unidentified: new Set(processes.flatMap(({ unidentified }) => unidentified)).size,
    changed: built.changed && divide(built.changed, statusOf),
    noLongerDispatched: lastNight.dispatched
      .filter(({ ops }) => ops.every(lastNight.ranInFull))
      .flatMap(({ shaders }) => shaders)
      .filter((name) => kept.has(name) && statusOf(name) === 'untested')
      .sort(),
    slowestCompiles: slowestOf(processes.flatMap(({ slowestCompiles }) => slowestCompiles)),
  };
}

/** Agents with different compilers can build different shaders, so this covers what any changed. */
export function runShadersOf(
  all: { suite: string; result: Pick<JobResult, 'counts' | 'shaders'> | null }[],
): RunShaders | undefined {
  const results = all.flatMap(({ suite, result }) =>
    suite === DEFAULT_SUITE && result ? [result] : [],
  );
  const jobs = results.flatMap((result) => result.shaders?.changed ?? []);
  if (jobs.length === 0) return undefined;
  const anywhere = (status: keyof ChangedShaders): Set<string> =>
    new Set(jobs.flatMap((job) => job[status]));
  const [ran, unsure] = [anywhere('ran'), anywhere('unsure')];
  // A job that computed without the layer may have run any of them.
  const hasBlindJob = results.some(({ counts, shaders }) => counts.passed > 0 && !shaders);
  return divide([...new Set([...ran, ...unsure, ...anywhere('untested')])], (name) => {
    if (ran.has(name)) return 'ran';
    return hasBlindJob || unsure.has(name) ? 'unsure' : 'untested';
  });
}

function divide(names: string[], statusOf: (name: string) => keyof ChangedShaders): ChangedShaders {
  const divided: ChangedShaders = { ran: [], untested: [], unsure: [] };
  for (const name of names.toSorted()) divided[statusOf(name)].push(name);
  return divided;
}
