import { pack } from '../../../cases/packing.ts';
import { opNamedBy } from '../../../cases/shader-ops.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../group-by.ts';
import type { SideName } from '../../../protocol/job.ts';
import { needsShader, passesByOp } from '../gpu-work.ts';
import { runBatch } from './batch.ts';
import type { OpsSession } from './session.ts';

/**
 * A backend that computes on the CPU passes every case. So each op that has passed must be seen to
 * dispatch a shader, and base is asked about one that does not.
 */
export function* proveGpuWork(session: OpsSession): Steps {
  const { ledger, shaders } = session;
  if (!shaders.head || !ledger.head.usesVulkan) return;
  session.activity = 'checking that the GPU works';
  const open = [...passesByOp(ledger.head)].filter(([op]) => !ledger.head.dispatches.get(op));
  const proven = provenOps(session);
  const ops = open.map(([op]) => op).filter((op) => proven.has(op));
  if (ops.length > 0)
    yield* session.record({ type: 'gpu-work', side: 'head', ops, dispatched: true });
  for (const [op, cases] of open) {
    if (!proven.has(op) && cases.length > 0) yield* checkDispatches(session, op, cases);
  }
}

/** A recording does not say which case dispatched a shader, but a trace or the shader's name does. */
function provenOps(session: OpsSession): Set<string> {
  const { ledger, dispatched, busyOps, idleCases } = session;
  const { catalogue } = ledger.head;
  const ops = catalogue.ops();
  const traced = ledger.head
    .casesThat('passed')
    .filter((id) => session.traceOf('head', id)?.pipelines.length && !idleCases.has(id));
  return new Set([
    ...busyOps,
    ...traced.map((id) => catalogue.opOf(id)),
    ...[...dispatched].flatMap((shader) => opNamedBy(shader, ops) ?? []),
  ]);
}

/**
 * One type of an op can move to the CPU while the others still dispatch. So a type that no
 * dispatched shader is named for gets a process of its own. Traces show that for each case.
 */
export function* findIdleTypes(session: OpsSession): Steps {
  const { ledger, dispatched } = session;
  if (!session.shaders.base || ledger.traces.length > 0) return;
  const { catalogue, dispatches: busy } = ledger.head;
  const typeOf = (id: number) => /[(,]type\w*=(\w+)/.exec(catalogue.nameOf(id))?.[1] ?? '';
  const ops = catalogue.ops();
  const served = [...dispatched].map((name) => ({ name, op: opNamedBy(name, ops) }));
  for (const [op, cases] of passesByOp(ledger.head)) {
    const byType = groupBy(cases, typeOf);
    if (byType.size < 2 || !busy.get(op) || !needsShader(op)) continue;
    const names = served.filter((it) => it.op === op).map(({ name }) => `${name}_`);
    for (const [type, ids] of byType) {
      if (type === '' || names.some((name) => name.includes(`_${type.toLowerCase()}_`))) continue;
      yield* checkType(session, inOrderOfTime(session, ids));
    }
  }
}

function* checkType(session: OpsSession, cases: number[]): Steps {
  if ((yield* dispatches(session, 'head', cases)) !== false) return;
  if (yield* dispatches(session, 'base', session.ledger.translate(cases, 'base')))
    yield* session.record({ type: 'idle-type', cases: pack(cases) });
}

function inOrderOfTime({ seconds }: OpsSession, cases: number[]): number[] {
  return cases.toSorted((a, b) => (seconds.get(a) ?? 0) - (seconds.get(b) ?? 0));
}

function* checkDispatches(session: OpsSession, op: string, cases: number[]): Steps {
  const { ledger, idleCases } = session;
  const quickestFirst = inOrderOfTime(session, cases);
  const isIdle = (id: number): boolean =>
    idleCases.has(id) || session.traceOf('head', id)?.pipelines.length === 0;
  const unknown = quickestFirst.filter((id) => !isIdle(id));
  const dispatched = unknown.length > 0 && (yield* dispatches(session, 'head', unknown));
  if (dispatched === null) return;
  if (dispatched !== ledger.head.dispatches.get(op))
    yield* session.record({ type: 'gpu-work', side: 'head', ops: [op], dispatched });
  if (dispatched || !needsShader(op) || ledger.base.dispatches.has(op)) return;
  const onBase = yield* dispatches(session, 'base', ledger.translate(quickestFirst, 'base'));
  if (onBase !== null)
    yield* session.record({ type: 'gpu-work', side: 'base', ops: [op], dispatched: onBase });
}

/** Runs the first case, and then if need be the others. Null if that does not tell. */
function* dispatches(session: OpsSession, side: SideName, ids: number[]): Steps<boolean | null> {
  let answer: boolean | null = null;
  for (const cases of [ids.slice(0, 1), ids.slice(1)].filter(({ length }) => length > 0)) {
    if (!session.hasTime) return null;
    const { execution, seen } = yield* runBatch(session, side, { cases, workers: 1, open: false });
    if (execution.capture?.recording.hasDispatched) return true;
    if (!execution.capture || !execution.transcript.closed) return null;
    if ([...seen.values()].includes('passed')) answer = false;
  }
  return answer;
}
