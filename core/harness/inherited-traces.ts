import { ask, type Steps } from '../engine/steps.ts';
import { isSupported, samePipelines } from './trace-diff.ts';
import { type CaseTrace, type SideTraces, type TraceRequest, traceCases } from './traces.ts';

/** One in this many of the traces that head inherits is checked. */
const CHECK_EVERY = 50;

/**
 * Like `traceCases`. Head is given base's traces where the change edits only shaders. The host code
 * is then the same, so a case that dispatches no changed shader inherits its trace. Should a check
 * of those fail, all cases are traced.
 */
export function* traceOrInherit(
  request: TraceRequest,
  base: Map<string, CaseTrace> | undefined,
): Steps<SideTraces | { problem: string }> {
  if (!base) return yield* traceCases(request);
  const before = yield* ask('readShaders', 'base');
  const after = yield* ask('readShaders', 'head');
  const unchanged = before.keysKeptIn(after);
  const inherited = new Map<string, CaseTrace>();
  for (const name of request.cases.values()) {
    const trace = base.get(name);
    if (trace?.hash && trace.pipelines.every(({ shader }) => unchanged.has(shader)))
      inherited.set(name, trace);
  }
  const checked = new Set([...inherited.keys()].filter((_, index) => index % CHECK_EVERY === 0));
  const own = [...request.cases].filter(([, name]) => checked.has(name) || !inherited.has(name));
  const workers = Math.ceil((request.workers * own.length) / request.cases.size);
  const traced = yield* traceCases({ ...request, workers, cases: new Map(own) });
  if ('problem' in traced) return traced;
  if (![...checked].every((name) => doesTheSame(base.get(name), traced.cases.get(name))))
    return yield* traceCases(request);
  for (const [name, trace] of traced.cases) if (!checked.has(name)) inherited.set(name, trace);
  return { ...traced, cases: inherited };
}

/** Their hashes may differ all the same, since ggml leaves parts of some push constants unset. */
function doesTheSame(base: CaseTrace | undefined, head: CaseTrace | undefined): boolean {
  if (!head || isSupported(head) !== isSupported(base)) return false;
  return samePipelines(base, head) && head.commands === base?.commands;
}
