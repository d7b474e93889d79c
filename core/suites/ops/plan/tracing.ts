import { pack } from '../../../cases/packing.ts';
import { stemsOf } from '../../../cases/shader-ops.ts';
import type { TracesEvidence } from '../../../engine/evidence.ts';
import type { Steps } from '../../../engine/steps.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { traceOrInherit } from '../../../harness/inherited-traces.ts';
import { type HarnessTarget, isUnfitProgram } from '../../../harness/launch.ts';
import {
  differs,
  isSupported,
  nameOfPipeline,
  pipelinesOf,
  samePipelines,
} from '../../../harness/trace-diff.ts';
import type { CaseTrace, TraceRequest } from '../../../harness/traces.ts';
import type { SideName } from '../../../protocol/job.ts';
import { seededSample } from '../../../statistics/sample.ts';
import { needsShader } from '../gpu-work.ts';
import type { OpsSession } from './session.ts';
import { recheckStart } from './unattributed-crashes.ts';

/** A fault that no trace shows, and that breaks one case in twenty, is met nineteen times in twenty. */
const SAMPLE_SIZE = 60;

export function harnessTargetOf(session: OpsSession, side: SideName): HarnessTarget {
  const backend = session.ledger[side].program?.backend ?? 'Vulkan0';
  return { side, program: session.programOf(side), backend };
}

/** Traces these of head's cases on both sides, and records how they differ. */
export function* traceSides(session: OpsSession, cases: number[]): Steps {
  const { ledger, host, policy } = session;
  // Named cases are few, and are being blamed, which only the plain program may do.
  if (!host.harness || policy.cases) return;
  const problem = host.harness.problem ?? (yield* traceEach(session, cases));
  if (problem && ledger.head.usesVulkan) yield* session.record({ type: 'no-harness', problem });
  if (problem && !host.harness.problem && !isUnfitProgram(problem)) yield* recheckStart(session);
  if (problem || !host.base) return;
  yield* retraceDoubtful(session, cases);
  yield* session.record(compareTraces(session, cases));
  const idle = cases.filter((id) => hasLeftTheGpu(session, id));
  if (idle.length > 0) yield* session.record({ type: 'idle-type', cases: pack(idle) });
}

/** Gives the problem, if a side can't be traced. */
function* traceEach(
  session: OpsSession,
  cases: number[],
  workers = session.workers,
): Steps<string | null> {
  const { ledger, traces, policy, sides } = session;
  const mayInherit = policy.shadersOnly && !traces.head;
  for (const side of mayInherit ? sides.toReversed() : sides) {
    const { catalogue, program, usesVulkan } = ledger[side];
    if (!usesVulkan || program?.partialListing) return 'the program does not list all its cases';
    const request: TraceRequest = {
      ...harnessTargetOf(session, side),
      mode: 'test',
      cases: catalogue.places(ledger.translate(cases, side)),
      workers,
      activity: session.activityOn(side, 'tracing cases'),
    };
    const traced = yield* traceOrInherit(request, mayInherit ? traces.base?.cases : undefined);
    if ('problem' in traced) return traced.problem;
    session.addTraces(side, traced);
  }
  return null;
}

/** More cases than this differ because of the change. */
const MAX_DOUBTFUL = 200;

/**
 * ggml leaves parts of some push constants unset, and threads that wait for each other leave
 * different things there. So a few cases that differ with the same pipelines get a second trace,
 * by one worker.
 */
function* retraceDoubtful(session: OpsSession, cases: number[]): Steps {
  const doubtful = cases.filter((id) => {
    const { base, head } = tracesOf(session, id);
    return head?.pipelines.length && differs(base, head) && samePipelines(base, head);
  });
  const isWorthIt = session.workers > 1 && doubtful.length > 0 && doubtful.length <= MAX_DOUBTFUL;
  if (isWorthIt) yield* traceEach(session, doubtful, 1);
}

type TracePair = Record<SideName, CaseTrace | undefined>;

function tracesOf(session: OpsSession, id: number): TracePair {
  const onBase = session.ledger.counterparts().get(id);
  const base = onBase === undefined ? undefined : session.traceOf('base', onBase);
  return { base, head: session.traceOf('head', id) };
}

function hasLeftTheGpu(session: OpsSession, id: number): boolean {
  const { base, head } = tracesOf(session, id);
  const isIdle = isSupported(head) && head?.hash !== null && head?.commands === 0;
  return isIdle && Boolean(base?.commands) && needsShader(session.ledger.head.catalogue.opOf(id));
}

function compareTraces(session: OpsSession, cases: number[]): TracesEvidence {
  const { ledger, policy } = session;
  const isChanged = (id: number): boolean => {
    const { base, head } = tracesOf(session, id);
    return differs(base, head);
  };
  const kept = cases.filter((id) => ledger.counterparts().has(id));
  const same = policy.wideningReason === null ? kept.filter((id) => !isChanged(id)) : [];
  const sample = new Set(sampleOf(session, same));
  return {
    type: 'traces',
    changed: pack(kept.filter(isChanged)),
    unaffected: pack(same.filter((id) => !sample.has(id))),
    ...comparePipelines(session, cases),
  };
}

/** A software device takes seconds of a core to compile a larger shader, such as a matrix product. */
const ON_SOFTWARE = { cases: 12, words: 2500, cheapest: 0.25 };

/** It leaves out the costliest cases, which would take most of the time. */
function sampleOf(session: OpsSession, cases: number[]): number[] {
  const isSoftware = isSoftwareName(session.ledger.head.program?.device ?? '');
  const limits = isSoftware ? ON_SOFTWARE : { cases: SAMPLE_SIZE, words: Infinity, cheapest: 0.75 };
  const supported = session.byCost(
    'head',
    cases.filter((id) => isSupported(session.traceOf('head', id))),
  );
  const fitting = supported.filter((id) =>
    session.traceOf('head', id)?.pipelines.every(({ words }) => words <= limits.words),
  );
  // A job in which nothing ran could not pass.
  if (fitting.length === 0) return supported.slice(0, 1);
  const cheapest = fitting.slice(0, Math.ceil(limits.cheapest * fitting.length));
  return seededSample(cheapest, limits.cases, session.policy.seed);
}

function comparePipelines(
  session: OpsSession,
  cases: number[],
): Pick<TracesEvidence, 'pipelines' | 'dropped'> {
  const onBase = pipelinesOf(session.traces.base?.cases.values() ?? []);
  const onHead = pipelinesOf(session.traces.head?.cases.values() ?? []);
  const changed = new Map<string, number[]>();
  for (const id of cases) {
    for (const pipeline of session.traceOf('head', id)?.pipelines ?? []) {
      if (onBase.has(pipeline.key)) continue;
      const name = nameOfPipeline(pipeline);
      if (!changed.has(name)) changed.set(name, []);
      changed.get(name)?.push(id);
    }
  }
  const [had, has] = [onBase, onHead].map(
    (side) => new Set([...side.values()].map(nameOfPipeline)),
  );
  for (const name of unreachedPipelines(session, has ?? new Set())) changed.set(name, []);
  return {
    pipelines: [...changed].map(([name, ids]) => ({ name, cases: pack(ids) })),
    dropped: [...(had ?? [])].filter((name) => !has?.has(name)).sort(),
  };
}

/**
 * The pipelines of changed shaders that no case dispatches, such as `soft_max_f32_wg512`. ggml names
 * such a variant after its shader. Shaders that nothing dispatches are told of as shaders.
 */
function unreachedPipelines({ shaders, traces }: OpsSession, reached: Set<string>): string[] {
  const changed = new Set((shaders.base && shaders.head?.changedSince(shaders.base)) ?? []);
  const built = new Set(shaders.head?.shaders.map(({ name }) => name));
  return [...(traces.head?.names ?? [])].filter((name) => {
    const shader = stemsOf(name).find((stem) => built.has(stem)) ?? '';
    return !reached.has(name) && changed.has(shader) && reached.has(shader);
  });
}
