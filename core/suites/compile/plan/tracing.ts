import type { CaseFailure } from '../../../engine/evidence.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import { type CaseTrace, type SideTraces, traceCases } from '../../../harness/traces.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { CompileSession } from './session.ts';

/** By the side's own numbers. A case that is in neither map was not reached. */
export interface TracedSide {
  traces: Map<number, CaseTrace>;
  deaths: Map<number, CaseFailure>;
}

/** After the first, each round blames at most one case of each op. */
const MAX_ROUNDS = 5;

/** Traces these of a side's cases, and finds those in which the program dies. */
export function* traceSide(
  session: CompileSession,
  side: SideName,
  ids: number[],
): Steps<TracedSide> {
  const { catalogue } = session.ledger[side];
  const { traces, deaths }: TracedSide = { traces: new Map(), deaths: new Map() };
  const idOf = (name: string): number => catalogue.idOf(name) ?? -1;
  let left = ids;
  for (let round = 0; round < MAX_ROUNDS && left.length > 0; round++) {
    // With one worker a death has one suspect.
    const workers = round === 0 ? session.workers : 1;
    const traced = yield* traceCases({
      ...session.targetOf(side),
      ...session.dryLaunchOf(side),
      mode: 'test',
      cases: catalogue.places(left),
      workers,
      activity: `tracing cases on ${side}`,
    });
    if ('problem' in traced) return yield* endWithoutHarness(session, side, traced.problem);
    for (const [name, trace] of traced.cases) traces.set(idOf(name), trace);
    for (const [name, failure] of blamedCases(traced)) deaths.set(idOf(name), failure);
    left = left.filter((id) => !traces.has(id) && !deaths.has(id));
  }
  return { traces, deaths };
}

function blamedCases({ deaths }: SideTraces): [string, CaseFailure][] {
  return deaths.flatMap(({ suspects: [only, ...others], failure }) =>
    only && others.length === 0 ? [[only, failure]] : [],
  );
}

export function* endWithoutHarness(
  session: CompileSession,
  side: SideName,
  problem: string,
): Steps<never> {
  yield* session.record({ type: 'no-harness', problem });
  throw new SuiteEnded(side, 'stopped');
}
