import { neighbourhood, REACH } from '../../../engine/ledger/trial-history.ts';
import type { WatchOptions } from '../../../engine/process/launch.ts';
import type { Steps } from '../../../engine/steps.ts';
import type { SideName } from '../../../protocol/job.ts';
import { alone, type Batch, recordIncident, recordTrials } from './batch.ts';
import { Sweep } from './case-sweep.ts';
import type { OpsSession } from './session.ts';

export interface CoverOptions extends Pick<WatchOptions, 'isAlarming'> {
  /** Use the session's `-j` rather than one worker. */
  parallel: boolean;
  /** The time on the budget's clock after which no more cases are started. */
  until?: number;
}

/**
 * Gives each case an outcome, in as few processes as its crashes and hangs allow. Returns whether
 * an alarming failure made it leave some for later.
 */
export function* cover(
  session: OpsSession,
  side: SideName,
  cases: number[],
  { parallel, until = session.budget, isAlarming }: CoverOptions,
): Steps<boolean> {
  const sweep = new Sweep(session, side, cases, isAlarming);
  if (session.broken.has(side)) yield* sweep.abandon(() => true);
  let unexplained = 0;
  while (sweep.pending.size > 0 && session.spent < until) {
    if (sweep.isAlarmed) return true;
    if (!parallel || session.workers === 1) {
      yield* runSerially(sweep, [...sweep.pending], until);
      continue;
    }
    const batch = yield* runInParallel(sweep, until);
    if (batch.death?.when !== 'mid-run') continue;
    if (yield* searchParallelBatch(sweep, batch, unexplained === 0)) continue;
    // Once may be chance. After that it is likely `-j` itself that the driver can't take.
    if (++unexplained > 1) session.workers = Math.ceil(session.workers / 2);
  }
  return false;
}

function* runInParallel(sweep: Sweep, until: number): Steps<Batch> {
  const { session } = sweep;
  const batch = yield* sweep.run(sweep.request([...sweep.pending], session.workers), until);
  const resumes = sweep.isAlarmed && session.spent < until;
  // The other workers' results can keep a hung case unnoticed until the pause.
  if (batch.execution.stoppedFor === 'budget' && !resumes)
    yield* runSerially(sweep, batch.underway);
  return batch;
}

/**
 * Runs the selection as the user gave it, to meet the cases that a partial listing left out.
 * Returns whether the program got to its end.
 */
export function* explore(session: OpsSession, side: SideName, cases: number[]): Steps<boolean> {
  const sweep = new Sweep(session, side, cases);
  const batch = yield* sweep.run({ cases, workers: session.workers, open: true });
  if (batch.death?.when !== 'mid-run') return true;
  yield* searchParallelBatch(sweep, batch, true);
  return false;
}

/**
 * Looks for the case that killed a batch in which several were running. Returns whether the death
 * is explained, and records it as an incident if not.
 */
function* searchParallelBatch(sweep: Sweep, batch: Batch, thorough: boolean): Steps<boolean> {
  const { suspects = [], failure = null } = batch.death ?? {};
  if (batch.request.cases.length === 1 && !batch.request.open) {
    for (const id of suspects) yield* sweep.recordDeath(id, [batch]);
    return true;
  }
  // The culprit may need its neighbours, hide behind another worker's cases, or strike at random.
  const around = neighbourhood(batch.request, suspects, REACH);
  for (const cases of thorough ? [suspects, around.cases, suspects, suspects] : [suspects]) {
    if (yield* findsCulprit(sweep, batch, cases)) return true;
  }
  const request = batch.request.open ? batch.request : around;
  yield* recordIncident(sweep.session, {
    side: sweep.side,
    stage: 'crowd',
    request,
    batch: batch.number,
    failure,
  });
  return false;
}

/** Runs these cases on one worker, and returns whether one of them explains a death under `-j`. */
function* findsCulprit(sweep: Sweep, crowd: Batch, cases: number[]): Steps<boolean> {
  const known = sweep.culprits.length;
  const slow = yield* runSerially(sweep, cases);
  const culprit = sweep.culprits[known];
  if (culprit === undefined) return slow && crowd.death?.failure.outcome === 'hung';
  // A case that dies every time also died under `-j`. Counting that run saves waiting for another
  // hang.
  const { outcome, apart } = sweep.session.ledger[sweep.side].historyOf(culprit);
  const isSure = apart.fatal === apart.runs && crowd.death?.failure.outcome === outcome;
  if (isSure && crowd.death?.suspects.includes(culprit)) {
    yield* recordTrials(sweep.session, crowd, [[culprit, crowd.death.failure]]);
  }
  yield* followStreak(sweep);
  return true;
}

/**
 * Runs cases on one worker, where a death points at the case next in line. Returns whether some
 * case was slow enough to have been taken for a hang.
 */
function* runSerially(sweep: Sweep, cases: number[], until?: number): Steps<boolean> {
  const { session } = sweep;
  for (const id of cases) sweep.pending.add(id);
  const left = (): number[] => cases.filter((id) => sweep.pending.has(id));
  let slow = false;
  let suspect: Suspect | null = null;
  const isPaused = (): boolean => until !== undefined && sweep.isAlarmed && !suspect;
  while (left().length > 0 && session.spent < (until ?? session.budget) && !isPaused()) {
    const batch = yield* sweep.run(sweep.request(left(), 1), until);
    slow ||= wasSlow(session, batch);
    // Dying again with nothing printed shows that output gets lost: the culprit is still ahead.
    const outputLost = batch.death?.when === 'mid-run' && batch.seen.size === 0;
    if (suspect && !outputLost) yield* blameSuspect(sweep, suspect);
    suspect = batch.death?.when === 'mid-run' ? yield* trySuspect(sweep, batch) : null;
    if (suspect?.slow) [slow, suspect] = [true, null];
  }
  if (suspect) yield* blameSuspect(sweep, suspect);
  return slow;
}

/** A case that was next in line when a batch died, but that survives by itself. */
interface Suspect {
  id: number;
  batch: Batch;
  /** It takes so long that it accounts for the batch's silence. */
  slow: boolean;
}

/** A case that is not supported computes nothing, so then the death was nobody's. */
function* blameSuspect(sweep: Sweep, { id, batch }: Suspect): Steps {
  const { session, side } = sweep;
  if (session.ledger[side].historyOf(id).outcome !== 'unsupported') {
    yield* sweep.recordDeath(id, [batch]);
    return;
  }
  const request = neighbourhood(batch.request, [id]);
  const failure = batch.death?.failure ?? null;
  yield* recordIncident(session, { side, stage: 'crowd', request, batch: batch.number, failure });
}

function* trySuspect(sweep: Sweep, batch: Batch): Steps<Suspect | null> {
  const { cases } = batch.request;
  const next = batch.death?.suspects[0];
  if (next === undefined) return null;
  if (cases.length === 1 || !sweep.session.hasTime) {
    yield* sweep.recordDeath(next, [batch]);
    return null;
  }
  for (const verdictLost of batch.verdictLost) yield* sweep.run(alone(verdictLost));
  for (const id of cases.slice(cases.indexOf(next))) {
    const trial = yield* sweep.run(alone(id));
    if (trial.death?.when === 'mid-run') {
      yield* sweep.recordDeath(id, [batch, trial]);
      if (batch.seen.size === 0) yield* followStreak(sweep);
      return null;
    }
    // A case that can't allocate its tensors prints no name, so the batch may have got past it.
    if (trial.seen.has(id) && trial.execution.transcript.results.length === 0) continue;
    const hung = batch.death?.failure.outcome === 'hung';
    return { id, batch, slow: hung && wasSlow(sweep.session, trial) };
  }
  return null;
}

/** While deaths come in a row, a process for each case is the cheapest way through. */
function* followStreak(sweep: Sweep): Steps {
  const start = sweep.culprits.at(-1) ?? 0;
  for (const id of sweep.pending) {
    if (id < start) continue;
    if (!sweep.session.hasTime) return;
    const batch = yield* sweep.run(alone(id));
    if (batch.death?.when !== 'mid-run') return;
    yield* sweep.recordDeath(id, [batch]);
  }
}

function wasSlow(session: OpsSession, { death, execution }: Batch): boolean {
  return death === null && execution.longestWaitSeconds > session.policy.hangTimeoutSeconds / 2;
}
