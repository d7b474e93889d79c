import { opOf } from '../../../cases/case.ts';
import { identifyDevice, NAME_ONLY } from '../../../engine/listing.ts';
import { unusualTimeouts } from '../../../engine/policy.ts';
import { endedAbnormally } from '../../../engine/process/execution.ts';
import { launchOf } from '../../../engine/process/launch.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import { traceOrInherit } from '../../../harness/inherited-traces.ts';
import { differs, pipelinesOf } from '../../../harness/trace-diff.ts';
import type { CaseTrace, TracedPipeline } from '../../../harness/traces.ts';
import type { ShaderIndex } from '../../../layer/shader-index.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { FuzzSession } from './session.ts';

/** One side's test program, as its listing shows it. */
interface ListedSide {
  names: string[];
  shaders?: ShaderIndex;
}

export type ListedSides = Partial<Record<SideName, ListedSide>>;

/** Records a side's device. */
export function* listSide(session: FuzzSession, side: SideName): Steps<ListedSide> {
  const { host, policy } = session;
  const { program, activity } = session.targetOf(side);
  const command = {
    side,
    activity,
    mode: 'test',
    backend: program.backend ?? null,
    workers: 1,
    env: NAME_ONLY,
    listOnly: true,
    hangSeconds: policy.hangTimeoutSeconds,
    limitSeconds: Number.POSITIVE_INFINITY,
    expectedResults: 0,
    validation: false,
  } as const;
  // A twin is labelled by the first process under the layer, which must have its subgroup size.
  const withoutLayer = policy.twin !== null;
  const listing = yield* ask('run', { ...launchOf(command, program.file), withoutLayer });
  if (endedAbnormally(listing)) throw new SuiteEnded(side, 'no-start');
  const found = identifyDevice(side, program, listing);
  const how = { os: host.os, twin: policy.twin?.source, ...unusualTimeouts(policy) };
  // Its cases are found as it goes, and a job lists only those of the corpus that it still has.
  yield* session.record({ ...found, ...how, partialListing: false });
  return {
    names: listing.transcript.results.map(({ name }) => name),
    shaders: listing.capture?.index,
  };
}

/** What the traces of the test program's own cases say of the change. */
export interface ListedSurvey {
  /** Each side's pipelines, by key. */
  pipelines: Record<SideName, Map<string, TracedPipeline>>;
  /** The ops of head's cases whose trace is not base's. */
  affectedOps: Set<string>;
  /** Head's supported cases, by their places in its listing. */
  supported: Map<number, string>;
}

export function* surveyListedCases(
  session: FuzzSession,
  sides: ListedSides,
  isSelected: (op: string) => boolean,
): Steps<ListedSurvey> {
  session.activity = "tracing the test program's cases";
  const placesOn = (side: SideName): [number, string][] =>
    [...(sides[side]?.names.entries() ?? [])].filter(([, name]) => isSelected(opOf(name)));
  const traces: Record<SideName, Map<string, CaseTrace>> = { base: new Map(), head: new Map() };
  for (const side of session.sides) {
    const cases = new Map(placesOn(side));
    const inheritable = side === 'head' && session.policy.shadersOnly ? traces.base : undefined;
    const traced = yield* traceOrInherit(
      { ...session.targetOf(side), mode: 'test', cases },
      inheritable,
    );
    if ('cases' in traced) traces[side] = traced.cases;
  }
  const { base, head } = traces;
  const affected = [...head].filter(([name, trace]) => differs(base.get(name), trace));
  return {
    pipelines: { base: pipelinesOf(base.values()), head: pipelinesOf(head.values()) },
    affectedOps: new Set(session.host.base ? affected.map(([name]) => opOf(name)) : []),
    supported: new Map(placesOn('head').filter(([, name]) => head.get(name)?.pipelines.length)),
  };
}
