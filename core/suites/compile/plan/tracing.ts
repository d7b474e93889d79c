import type { CaseFailure } from '../../../engine/evidence.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { traceOrInherit } from '../../../harness/inherited-traces.ts';
import type { CaseTrace, TraceRequest } from '../../../harness/traces.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { CompileSession } from './session.ts';

/** By the side's own numbers. A case that is in neither map was not reached. */
export interface TracedSide {
  traces: Map<number, CaseTrace>;
  deaths: Map<number, CaseFailure>;
}

/** Each round blames at most one case of each op. */
const MAX_ROUNDS = 5;

/** Traces these of head's cases on both sides. */
export function* traceSides(
  session: CompileSession,
  ids: number[],
): Steps<Record<SideName, TracedSide>> {
  const { ledger, policy } = session;
  const base = yield* traceSide(session, 'base', ledger.translate(ids, 'base'));
  const inheritable = policy.shadersOnly
    ? new Map([...base.traces].map(([id, trace]) => [ledger.base.catalogue.nameOf(id), trace]))
    : undefined;
  return { base, head: yield* traceSide(session, 'head', ids, inheritable) };
}

/** Traces these of a side's cases, and finds those in which the program dies. */
function* traceSide(
  session: CompileSession,
  side: SideName,
  ids: number[],
  inheritable?: Map<string, CaseTrace>,
): Steps<TracedSide> {
  const { catalogue } = session.ledger[side];
  const { traces, deaths }: TracedSide = { traces: new Map(), deaths: new Map() };
  const idOf = (name: string): number => catalogue.idOf(name) ?? -1;
  let left = ids;
  for (let round = 0; round < MAX_ROUNDS && left.length > 0; round++) {
    const request: TraceRequest = {
      ...session.targetOf(side),
      ...session.dryLaunchOf(side),
      mode: 'test',
      cases: catalogue.places(left),
      // So a death has one suspect. Several devices are traced at once, which fills the cores.
      workers: 1,
      isBrief: true,
      activity: `tracing cases on ${side}`,
    };
    const traced = yield* traceOrInherit(request, round === 0 ? inheritable : undefined);
    if ('problem' in traced) return yield* endWithoutHarness(session, side, traced.problem);
    for (const [name, trace] of traced.cases) traces.set(idOf(name), trace);
    for (const { suspects, failure } of traced.deaths)
      for (const name of suspects) deaths.set(idOf(name), failure);
    left = left.filter((id) => !traces.has(id) && !deaths.has(id));
  }
  return { traces, deaths };
}

export function* endWithoutHarness(
  session: CompileSession,
  side: SideName,
  problem: string,
): Steps<never> {
  yield* session.record({ type: 'no-harness', problem });
  throw new SuiteEnded(side, 'stopped');
}
