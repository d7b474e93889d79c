import { pack } from '../../../cases/packing.ts';
import type { WatchOptions } from '../../../engine/process/launch.ts';
import type { Steps } from '../../../engine/steps.ts';
import { groupBy } from '../../../group-by.ts';
import { runHarness } from '../../../harness/launch.ts';
import { type FastResult, RunTranscript } from '../../../harness/run-transcript.ts';
import type { SideName } from '../../../protocol/job.ts';
import { type Batch, deadlines, noteDispatches } from './batch.ts';
import type { SeenOutcome } from './batch-report.ts';
import type { OpsSession } from './session.ts';
import { harnessTargetOf } from './tracing.ts';

/** One process under the harness. Its `seen` holds no failure. */
export interface FastBatch extends Batch {
  failed: Map<number, FastResult>;
  /** Null where the inputs follow none. */
  seed: number | null;
  /** The process ended before its cases did, and not because it was told to. */
  hasDied: boolean;
}

interface FastOptions extends Pick<WatchOptions, 'isAlarming'> {
  until?: number;
}

/** Runs cases under the harness. What it shows is for the caller to record. */
export function* runFastBatch(
  session: OpsSession,
  side: SideName,
  cases: number[],
  options: FastOptions = {},
): Steps<FastBatch> {
  const { ledger, policy } = session;
  const { catalogue } = ledger[side];
  const workers = Math.min(session.workers, cases.length);
  const request = { cases: cases.toSorted((a, b) => a - b), workers, open: false };
  const number = ledger.batches.length;
  yield* session.record({ type: 'batch', side, ...request, cases: pack(cases) });

  const places = catalogue.places(cases);
  const seed = policy.inputSeed ?? policy.seed;
  const rounds = roundsOf(session, side, cases).map((ids) => pack(catalogue.places(ids).keys()));
  const transcript = new RunTranscript(places);
  const execution = yield* runHarness({
    ...harnessTargetOf(session, side),
    ...deadlines(session, side, cases.length, options),
    script: [['run'], ['workers', workers], ['seed', seed], ...rounds.map((it) => ['cases', it])],
    transcript,
    activity: session.activityOn(side),
    compileSeconds: policy.compileTimeoutSeconds,
    isAlarming: options.isAlarming,
    counter: session.counter,
    opsUnderTest: [...new Set(cases.map((id) => catalogue.opOf(id)))],
    mayBeCutShort: true,
  });
  session.spent += execution.seconds;
  session.slowest = Math.max(session.slowest, execution.longestWaitSeconds);

  const idOf = (place: number): number => catalogue.idOf(places.get(place) ?? '') ?? -1;
  const isOnDevice = transcript.description === ledger[side].program?.device;
  const placesOf = groupBy(isOnDevice ? places.keys() : [], idOf);
  const { seen, failed } = outcomesOf(placesOf, transcript);
  for (const [place, { seconds }] of side === 'head' ? transcript.finished : []) {
    // The workers' times overlap, and these are to add up to the run's.
    session.seconds.set(idOf(place), seconds / workers);
  }
  const wasStopped = execution.stoppedFor === 'budget';
  const batch = {
    ...{ number, side, request, execution, seen, failed, verdictLost: [], death: null },
    underway: [...transcript.underway].map(idOf),
    seed: transcript.areInputsSeeded ? seed : null,
    hasDied: !wasStopped && (execution.code !== 0 || seen.size + failed.size < cases.length),
  };
  noteDispatches(session, batch);
  return batch;
}

/** A name that stands at several places has an outcome once it has one at each, or fails at any. */
function outcomesOf(
  placesOf: Map<number, number[]>,
  { finished }: RunTranscript,
): Pick<FastBatch, 'seen' | 'failed'> {
  const seen = new Map<number, SeenOutcome>();
  const failed = new Map<number, FastResult>();
  for (const [id, places] of placesOf) {
    const results = places.flatMap((place) => finished.get(place) ?? []);
    const failure = results.find(({ verdict }) => verdict === 'failed');
    if (failure) failed.set(id, failure);
    else if (results.length === places.length)
      seen.set(id, results.some(({ verdict }) => verdict === 'passed') ? 'passed' : 'unsupported');
  }
  return { seen, failed };
}

/** With fewer cases, going through the program's list again costs more than the order gains. */
const MIN_CASES_TO_ORDER = 200;
const COSTLY_SHARE = 0.02;

/**
 * The first rounds have the simplest case of each op and of each pipeline, those that need one
 * pipeline ahead of those that need more. So a broken one shows early, and all workers compile
 * different ones at once. The longest cases come next, so that none is left to run alone at the
 * end, unless a budget would be spent on them.
 */
function roundsOf(session: OpsSession, side: SideName, cases: number[]): number[][] {
  if (cases.length < MIN_CASES_TO_ORDER) return [cases];
  const keysOf = (id: number): string[] => session.pipelinesOf(side, id);
  const reached = new Set<string>();
  const reachesMore = (id: number): boolean => {
    const before = reached.size;
    for (const key of [session.ledger[side].catalogue.opOf(id), ...keysOf(id)]) reached.add(key);
    return reached.size > before;
  };
  const cheapestFirst = session.byCost(side, cases);
  const simple = cheapestFirst.filter((id) => keysOf(id).length === 1 && reachesMore(id));
  const compound = cheapestFirst.filter((id) => keysOf(id).length > 1 && reachesMore(id));
  const leading = new Set([...simple, ...compound]);
  const rest = cheapestFirst.filter((id) => !leading.has(id));
  const costly = Number.isFinite(session.budget) ? [] : rest.splice(-COSTLY_SHARE * cases.length);
  return [simple, compound, costly, rest].filter(({ length }) => length > 0);
}
