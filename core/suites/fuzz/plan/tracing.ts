import type { Steps } from '../../../engine/steps.ts';
import type { GraphTrace } from '../../../graphs/run-graphs.ts';
import { differs, samePipelines } from '../../../harness/trace-diff.ts';
import { type CaseTrace, UNSUPPORTED } from '../../../harness/traces.ts';
import type { FuzzSession } from './session.ts';
import type { Steering } from './steering.ts';

/**
 * An old lavapipe leaves a shader's loops after 65,535 turns in all, with a wrong result. A shader
 * may pass over its inputs several times.
 */
const MAX_SOFTWARE_WORK_PER_INVOCATION = 2 ** 14;

/** Head's traces of the graphs that it can run, and those of them that are not base's. */
export function* traceSides(
  session: FuzzSession,
  steering: Steering,
  names: string[],
): Steps<Record<'traces' | 'affected', Map<string, CaseTrace>>> {
  session.activity = 'tracing graphs';
  const onHead = yield* session.trace('head', names);
  const canRun = (trace: GraphTrace): boolean =>
    trace.hash !== UNSUPPORTED && !(session.isSoftware && loopsTooLong(trace));
  const traces = new Map([...onHead].filter(([, trace]) => canRun(trace)));
  steering.noteTraced('head', traces.values());
  if (!session.host.base) return { traces, affected: new Map() };
  const onBase = yield* session.trace('base', [...traces.keys()]);
  steering.noteTraced('base', onBase.values());
  const affected = [...traces].filter(([name, trace]) => differs(onBase.get(name), trace));
  const unsteady = yield* unsteadyAmong(session, affected, onBase);
  return { traces, affected: new Map(affected.filter(([name]) => !unsteady.has(name))) };
}

/**
 * ggml leaves parts of some push constants unset, so a few traces differ even on one build. Finds
 * those among the graphs that dispatch the same pipelines on both sides.
 */
function* unsteadyAmong(
  session: FuzzSession,
  differing: [string, CaseTrace][],
  onBase: Map<string, CaseTrace>,
): Steps<Set<string>> {
  const unclear = differing
    .filter(([name, trace]) => trace.hash && samePipelines(onBase.get(name), trace))
    .map(([name]) => name);
  const again = yield* session.trace('base', unclear);
  const steady = [...again].filter(([name, trace]) => !differs(onBase.get(name), trace));
  const onHead = yield* session.trace(
    'head',
    steady.map(([name]) => name),
  );
  return new Set(
    unclear.filter((name) =>
      onHead.has(name) ? !differs(onBase.get(name), onHead.get(name)) : again.has(name),
    ),
  );
}

function loopsTooLong({ cost, invocations = 0 }: GraphTrace): boolean {
  return invocations > 0 && cost / invocations > MAX_SOFTWARE_WORK_PER_INVOCATION;
}
