import { isFailure } from '../../../cases/outcome.ts';
import type { CaseFailure } from '../../../engine/evidence.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { alone, type Batch, runBatch } from './batch.ts';
import type { OpsSession } from './session.ts';

/** After this many deaths with no pass between them, the device itself is in question. */
export const DEATHS_TO_CHECK = 3;

const MAX_FAILED_PROBES = 3;
/** Enough to get past cases that turn out to be unsupported. */
const CANDIDATES = 12;

/** A case that asks for more than a device or its twin allows says nothing of the device's health. */
export function isOverLimit(failure: CaseFailure | undefined): boolean {
  return failure?.finding.kind === 'device-limit';
}

/**
 * Makes sure that the device still computes, and ends the suite if it does not. A side that dies
 * on everything while the other side works is marked as broken instead.
 */
export function* checkDevice(session: OpsSession, side: SideName): Steps {
  let lastLines: string[] = [];
  const others = session.sides.filter((name) => name !== side && session.ledger[name].program);
  for (const witness of [side, ...others].filter((name) => !session.broken.has(name))) {
    const errorLines = yield* probeDevice(session, witness);
    if (errorLines === null) {
      session.deathsSincePass = 0;
      if (witness !== side) session.broken.add(side);
      return;
    }
    lastLines = errorLines;
  }
  throw new SuiteEnded(side, 'dead-device', lastLines);
}

/**
 * Null if the side still computes or has no case to try. Otherwise the lines of its last failure.
 */
function* probeDevice(session: OpsSession, side: SideName): Steps<string[] | null> {
  const known = session.ledger[side].casesThat('passed');
  const failedProbes: string[][] = [];
  for (const id of spread(known.length > 0 ? known : untriedCases(session, side))) {
    if (failedProbes.length === MAX_FAILED_PROBES) break;
    // The budget must not turn a dead device into a verdict.
    const batch = yield* runBatch(session, side, alone(id), { unbounded: true });
    const seen = batch.seen.get(id);
    const failure = failureIn(batch, id);
    if (seen === 'unsupported' || isOverLimit(failure)) continue;
    // A wrong result shows that the device computes, unless the case used to pass.
    if (seen === 'passed' || (seen && known.length === 0) || batch.verdictLost.length > 0)
      return null;
    failedProbes.push(failure?.finding.lines ?? batch.execution.transcript.tail.slice(-5));
  }
  return failedProbes.at(-1) ?? null;
}

function failureIn({ seen, death }: Batch, id: number): CaseFailure | undefined {
  const what = seen.get(id);
  return typeof what === 'object' ? what : death?.failure;
}

/** From the whole suite, since all of the selected cases may really be broken. */
function untriedCases(session: OpsSession, side: SideName): number[] {
  const ledger = session.ledger[side];
  const { due } = scopeOf(ledger.catalogue, { ...session.policy, selection: {} });
  return due.filter((id) => {
    const { outcome } = ledger.historyOf(id);
    return outcome !== 'unsupported' && !isFailure(outcome);
  });
}

/**
 * A few cases far apart. The last come first, since the suite has met its failures from the start.
 */
function spread(ids: number[]): number[] {
  const stride = Math.ceil(ids.length / CANDIDATES);
  return ids.toReversed().filter((_, index) => index % stride === 0);
}
