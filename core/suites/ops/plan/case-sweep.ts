import { isFatal } from '../../../cases/outcome.ts';
import { pack } from '../../../cases/packing.ts';
import type { CaseFailure } from '../../../engine/evidence.ts';
import { type BatchRequest, neighbourhood } from '../../../engine/ledger/trial-history.ts';
import type { WatchOptions } from '../../../engine/process/launch.ts';
import { SuiteEnded } from '../../../engine/session.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { type Batch, recordIncident, recordTrials, runBatch } from './batch.ts';
import { checkDevice, DEATHS_TO_CHECK, isOverLimit } from './device-check.ts';
import type { OpsSession } from './session.ts';

/** A case that this many processes had nothing to say about stays `not-run`. */
const MAX_MISSES = 4;
/** Cases that went unreported twice are tried one to a process, unless there are more than this. */
const MAX_SINGLED_OUT = 64;
/** Once one op's crashes and hangs have cost this much, the rest of its cases are given up. */
const MAX_CRASH_COST = { cases: 500, seconds: 900 };

/** One pass over some cases: which are left, and which crashed or hung. */
export class Sweep {
  readonly session: OpsSession;
  readonly side: SideName;
  readonly pending: Set<number>;
  readonly culprits: number[] = [];
  /** A case has failed that is to be confirmed before the rest run. */
  isAlarmed = false;
  readonly #isAlarming: WatchOptions['isAlarming'];
  readonly #misses = new Map<number, number>();

  constructor(
    session: OpsSession,
    side: SideName,
    cases: number[],
    isAlarming?: WatchOptions['isAlarming'],
  ) {
    this.session = session;
    this.#isAlarming = isAlarming;
    this.side = side;
    this.pending = new Set(cases.toSorted((a, b) => a - b));
  }

  /** The next process for these cases. Those whose lines got lost come last, with more care. */
  request(cases: number[], workers: number): BatchRequest {
    const withMisses = (most: number): number[] =>
      cases.filter((id) => (this.#misses.get(id) ?? 0) <= most);
    if (withMisses(0).length > 0) return { cases: withMisses(0), workers, open: false };
    if (withMisses(1).length > 0) return { cases: withMisses(1), workers: 1, open: false };
    const some = cases.length > MAX_SINGLED_OUT ? cases : cases.slice(0, 1);
    return { cases: some, workers: 1, open: false };
  }

  /** Runs one process and records all that it settles. A death in mid-run is left to the caller. */
  *run(request: BatchRequest, until?: number): Steps<Batch> {
    const { session, side } = this;
    // The search for a death's culprit has no `until`, and is never cut short.
    const isAlarming = until === undefined ? undefined : this.#isAlarming;
    const batch = yield* runBatch(session, side, request, { until, isAlarming });
    yield* recordTrials(session, batch, batch.seen);
    for (const [id, what] of batch.seen) {
      this.pending.delete(id);
      if (typeof what !== 'string') this.#noteFailure(id);
    }

    const { death } = batch;
    if (death?.when === 'mid-run') this.#miss(batch.verdictLost);
    else if (batch.execution.stoppedFor === 'budget') refuseStall(session, batch);
    else yield* this.#accountForEnd(batch);
    return batch;
  }

  /** Records that a case died in these batches. */
  *recordDeath(id: number, deaths: Batch[]): Steps {
    const { session, side } = this;
    const key = `${side} ${session.ledger[side].catalogue.opOf(id)}`;
    const cost = session.crashCosts.get(key) ?? { cases: 0, seconds: 0 };
    session.crashCosts.set(key, cost);
    const isNew = !isFatal(session.ledger[side].historyOf(id).outcome);
    cost.cases += Number(isNew);
    let failure: CaseFailure | undefined;
    for (const batch of deaths) {
      if (!batch.death) continue;
      failure = batch.death.failure;
      if (isNew) cost.seconds += batch.execution.silentSeconds;
      yield* recordTrials(session, batch, [[id, failure]]);
    }
    this.pending.delete(id);
    this.culprits.push(id);
    this.#noteFailure(id);

    // Waiting out more hangs would cost far more than asking now.
    const weight = failure?.outcome === 'hung' ? DEATHS_TO_CHECK : 1;
    if (!isOverLimit(failure)) yield* this.#suspectDevice(weight);
    if (isNew && (cost.cases >= MAX_CRASH_COST.cases || cost.seconds >= MAX_CRASH_COST.seconds)) {
      const { catalogue } = session.ledger[side];
      yield* this.abandon((other) => catalogue.opOf(other) === catalogue.opOf(id));
    }
  }

  /** Gives up on pending cases that have never run. */
  *abandon(chosen: (id: number) => boolean): Steps {
    const { session, side } = this;
    const cases = [...this.pending].filter(
      (id) => chosen(id) && !session.ledger[side].cases.has(id),
    );
    if (cases.length === 0) return;
    for (const id of cases) this.pending.delete(id);
    yield* session.record({ type: 'abandoned', side, cases: pack(cases) });
  }

  *#accountForEnd({ number, request, seen, verdictLost, death }: Batch): Steps {
    this.#miss(request.cases.filter((id) => !seen.has(id)));
    if (death) {
      const stage = death.when === 'start' ? 'start' : 'exit';
      const again = stage === 'start' ? null : neighbourhood(request, request.cases.slice(-1));
      const { failure } = death;
      yield* recordIncident(this.session, {
        side: this.side,
        stage,
        request: again,
        failure,
        batch: again && number,
      });
    }
    if (seen.size === 0 && verdictLost.length === 0) yield* this.#suspectDevice(1);
  }

  #noteFailure(id: number): void {
    const { catalogue } = this.session.ledger[this.side];
    if (this.#isAlarming?.(catalogue.nameOf(id))) this.isAlarmed = true;
  }

  #miss(cases: number[]): void {
    for (const id of cases) {
      const misses = (this.#misses.get(id) ?? 0) + 1;
      this.#misses.set(id, misses);
      if (misses >= MAX_MISSES) this.pending.delete(id);
    }
  }

  *#suspectDevice(weight: number): Steps {
    const { session, side } = this;
    session.deathsSincePass += weight;
    if (session.deathsSincePass >= DEATHS_TO_CHECK) yield* checkDevice(session, side);
    if (session.broken.has(side)) yield* this.abandon(() => true);
  }
}

/** A budget that is shorter than the hang timeout must not turn a hang into a pass. */
export function refuseStall(session: OpsSession, { side, execution, underway }: Batch): void {
  const isOdd = execution.silentSeconds > Math.max(session.budget / 4, 2 * session.slowest);
  if (!isOdd || side === 'base') return;
  const names = underway.map((id) => session.ledger.head.catalogue.nameOf(id));
  throw new SuiteEnded(side, 'stalled', names.slice(0, 3));
}
