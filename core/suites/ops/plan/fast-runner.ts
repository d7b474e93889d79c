import { isFailure, isFatal } from '../../../cases/outcome.ts';
import { pack } from '../../../cases/packing.ts';
import { neighbourhood } from '../../../engine/ledger/trial-history.ts';
import { failureOf } from '../../../engine/process/execution.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../group-by.ts';
import type { SideName } from '../../../protocol/job.ts';
import { recordTrials } from './batch.ts';
import type { SeenOutcome } from './batch-report.ts';
import { refuseStall } from './case-sweep.ts';
import { type CoverOptions, cover } from './crash-isolation.ts';
import { type FastBatch, runFastBatch } from './fast-batch.ts';
import type { OpsSession } from './session.ts';
import { recheckStart } from './unattributed-crashes.ts';

// The harness can only pass a case or find it unsupported. Whatever fails, crashes or hangs under
// it is run again by the plain program, which alone gives such an outcome.

interface QuickOptions extends Pick<CoverOptions, 'isAlarming'> {
  until: number;
  /** Gets a batch's alarming failures, before the plain program runs them all. */
  onAlarm(failed: number[]): Steps;
}

/** Like `cover`, but under the harness for as long as that works. */
export function* coverQuickly(
  session: OpsSession,
  side: SideName,
  cases: number[],
  options: QuickOptions,
): Steps<boolean> {
  const { catalogue } = session.ledger[side];
  let left = cases;
  while (left.length > 0 && session.spent < options.until && session.runsFast(side)) {
    const batch = yield* runFastBatch(session, side, left, options);
    yield* recordFastBatch(session, batch);
    const failed = [...batch.failed.keys()];
    const alarming = failed.filter((id) => options.isAlarming?.(catalogue.nameOf(id)));
    const isAlarmed = alarming.length > 0;
    if (isAlarmed) yield* options.onAlarm(alarming);
    yield* followUpFailures(session, batch);
    if (batch.hasDied) yield* followUpDeath(session, batch, options.until);
    else if (batch.execution.stoppedFor === 'budget') {
      refuseStall(session, batch);
      // The other workers' results can keep a hung case unnoticed until the pause.
      if (!isAlarmed) yield* cover(session, side, batch.underway, { parallel: false });
    }
    if (isAlarmed) return true;
    // A case that the plain program never reports would otherwise come round for ever.
    left = session.untried(side, left).filter((id) => !batch.failed.has(id));
  }
  return yield* cover(session, side, left, { ...options, parallel: true });
}

/** The most failures of one op that keep their seed and their wrong elements. */
const REPLAYS_PER_OP = 4;

function* recordFastBatch(session: OpsSession, batch: FastBatch): Steps {
  const { side, seed, seen, failed } = batch;
  yield* recordTrials(session, batch, seen);
  if ([...seen.values()].includes('passed')) session.deathsSincePass = 0;
  if (side !== 'head') return;
  const { catalogue } = session.ledger.head;
  for (const ofOp of groupBy(failed, ([id]) => catalogue.opOf(id)).values()) {
    for (const [id, { wrong = null }] of ofOp.slice(0, REPLAYS_PER_OP))
      yield* session.record({ type: 'harness-failure', case: id, seed, wrong });
  }
}

/** A case that fails half the time passes this often once in sixteen. */
const PLAIN_TRIES = 4;
/** Up to this many failures are run by one worker, whose output no other can garble. */
const FEW = 32;

function* followUpFailures(session: OpsSession, { side, failed, request }: FastBatch): Steps {
  const ledger = session.ledger[side];
  let unconfirmed = [...failed.keys()].filter((id) => !isFailure(ledger.historyOf(id).outcome));
  for (let tries = 0; tries < PLAIN_TRIES && unconfirmed.length > 0; tries++) {
    // The last try is for a failure that needs the cases before it, or several workers.
    const isLast = tries === PLAIN_TRIES - 1;
    const cases = isLast ? neighbourhood(request, unconfirmed).cases : unconfirmed;
    yield* cover(session, side, cases, { parallel: isLast || cases.length > FEW });
    unconfirmed = unconfirmed.filter((id) => ledger.historyOf(id).outcome === 'passed');
  }
}

/** The plain program takes over the ops that were under way, and all else too if they survive. */
function* followUpDeath(session: OpsSession, batch: FastBatch, until: number): Steps {
  const { side, underway, request } = batch;
  const ledger = session.ledger[side];
  const ops = new Set(underway.map((id) => ledger.catalogue.opOf(id)));
  const suspects = request.cases.filter((id) => ops.has(ledger.catalogue.opOf(id)));
  yield* cover(session, side, underway, { parallel: false });
  if (underway.some((id) => isFatal(ledger.historyOf(id).outcome))) {
    yield* cover(session, side, session.untried(side, suspects), { until, parallel: true });
    return;
  }
  session.slowSides.add(side);
  if (!session.hasTime) return;
  yield* session.record({ type: 'no-harness', problem: `${side} died under it` });
  if (side === 'head' && batch.execution.transcript.description === null)
    yield* recheckStart(session);
  // The death may need several workers, or come only as the program exits.
  const before = neighbourhood(request, underway.length > 0 ? underway : request.cases.slice(-1));
  yield* cover(session, side, before.cases, { until, parallel: true });
}

const SPOT_CHECKS = 3;

/**
 * The harness has its own way of moving tensors, skips the measuring of exact results, and ends
 * before the program's summary. So the plain program runs a few cases too, and one of each op where
 * the change may have touched those parts.
 */
export function* spotCheck(session: OpsSession): Steps {
  if (!session.runsFast('head')) return;
  const { ledger, host, policy } = session;
  const passed = ledger.head.casesThat('passed');
  const working = passed.filter((id) => session.traceOf('head', id)?.commands);
  const cheapestFirst = session.byCost('head', working);
  const isWide = host.base !== undefined && policy.wideningReason !== null;
  const ops = groupBy(isWide ? cheapestFirst : [], (id) => ledger.head.catalogue.opOf(id));
  const cases = [...cheapestFirst.slice(0, SPOT_CHECKS), ...[...ops.values()].map(([id]) => id)];
  yield* cover(session, 'head', [...new Set(cases)], { parallel: cases.length > FEW });
}

/** Runs cases on the inputs of the seed that the user gave. Only then do its failures count. */
export function* replay(session: OpsSession, side: SideName, cases: number[]): Steps {
  const batch = yield* runFastBatch(session, side, cases);
  yield* recordFastBatch(session, batch);
  const failures = [...batch.failed].map(([id, { remarks }]): [number, SeenOutcome] => [
    id,
    failureOf([remarks]),
  ]);
  yield* recordTrials(session, batch, failures);
  const unreported = cases.filter((id) => !batch.seen.has(id) && !batch.failed.has(id));
  yield* cover(session, side, unreported, { parallel: false });
}

const MAX_AUDITED = 1000;

/** Where the plain program ran the cases, this asks whether the harness would have failed them too. */
export function* auditHarness(session: OpsSession): Steps {
  const { head } = session.ledger;
  if (session.policy.runner !== 'plain' || !session.canRunFast('head') || !session.hasTime) return;
  const reliable = head.casesThat('failed').filter((id) => {
    const { apart } = head.historyOf(id);
    return apart.runs > 1 && apart.failures === apart.runs;
  });
  if (reliable.length === 0) return;
  session.activity = 'auditing the harness';
  const { seen } = yield* runFastBatch(session, 'head', reliable.slice(0, MAX_AUDITED));
  if (seen.size > 0) yield* session.record({ type: 'harness-misses', cases: pack(seen.keys()) });
}
