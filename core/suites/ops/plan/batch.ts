import { isFatal } from '../../../cases/outcome.ts';
import { pack } from '../../../cases/packing.ts';
import type { IncidentEvidence, TrialSetting } from '../../../engine/evidence.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import type { BatchRequest } from '../../../engine/ledger/trial-history.ts';
import type { Execution } from '../../../engine/process/execution.ts';
import {
  filterByName,
  filterLimit,
  paramsPatternOf,
  quickestFilter,
  type TestArguments,
  type WatchOptions,
} from '../../../engine/process/launch.ts';
import { fatalCaseLine } from '../../../engine/process/log-lines.ts';
import { discrepancyInRun } from '../../../engine/process/output-checks.ts';
import { ask, type Steps } from '../../../engine/steps.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { groupBy } from '../../../group-by.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { Variables } from '../../../variables.ts';
import { type BatchReport, readBatch, type SeenOutcome } from './batch-report.ts';
import type { OpsSession } from './session.ts';

/** A case that runs alone may take this many hang timeouts, to tell a slow case from a hung one. */
const TIMEOUTS_WHEN_ALONE = 3;

/** One process, and what came of it. */
export interface Batch extends BatchReport {
  number: number;
  side: SideName;
  /** With only the cases that its command line had room for. */
  request: BatchRequest;
  execution: Execution;
}

interface BatchOptions extends Pick<WatchOptions, 'isAlarming'> {
  env?: Variables;
  hangSeconds?: number;
  /** The time on the budget's clock after which to stop at the next result. */
  until?: number;
  /** The budget does not stop this one. */
  unbounded?: boolean;
}

export function alone(id: number): BatchRequest {
  return { cases: [id], workers: 1, open: false };
}

/** Runs one process. What it shows is for the caller to record. */
export function* runBatch(
  session: OpsSession,
  side: SideName,
  wanted: BatchRequest,
  options: BatchOptions = {},
): Steps<Batch> {
  const { catalogue, program } = session.ledger[side];
  const { cases, ...filter } = select(session, side, wanted);
  const request = { ...wanted, cases, workers: cases.length === 1 ? 1 : wanted.workers };
  const number = session.ledger.batches.length;
  yield* session.record({ type: 'batch', side, ...request, cases: pack(cases) });

  const sequence = catalogue.sequence(cases);
  const execution = yield* session.execute({
    ...filter,
    side,
    mode: 'test',
    backend: program?.backend ?? null,
    workers: request.workers,
    env: options.env ?? {},
    listOnly: false,
    isAlarming: options.isAlarming,
    ...deadlines(session, side, cases.length, options),
    isListed: request.open ? undefined : (name) => catalogue.idOf(name) !== undefined,
    opsUnderTest: isJudged(options)
      ? [...new Set(cases.map((id) => catalogue.opOf(id)))]
      : undefined,
  });
  session.spent += execution.seconds;
  session.slowest = Math.max(session.slowest, execution.longestWaitSeconds);
  if (side === 'head') noteSeconds(session, execution);

  if (request.open) {
    const names = execution.transcript.results.map(({ name }) => name);
    const unlisted = names.filter((name) => catalogue.idOf(name) === undefined);
    if (unlisted.length > 0) yield* session.record({ type: 'listing', side, cases: unlisted });
    sequence.push(...unlisted.flatMap((name) => catalogue.idOf(name) ?? []));
  }
  const reading = readBatch(execution, { catalogue, sequence, request, device: program?.device });
  const seen = [...reading.seen.values()];
  if (seen.includes('passed')) session.deathsSincePass = 0;
  else if (seen.some((what) => what !== 'unsupported')) session.deathsSincePass ||= 1;
  const batch = { ...reading, number, side, request, execution };
  if (isJudged(options)) {
    noteDiscrepancy(session, batch, sequence.length);
    noteDispatches(session, batch);
  }
  return batch;
}

function noteDiscrepancy(
  session: OpsSession,
  { side, death, execution }: Batch,
  expected: number,
): void {
  // A process that died has no totals, and its exit code is the death's.
  const lines = death ? null : discrepancyInRun(execution, expected);
  if (lines) session.unreadable ??= { type: 'end', side, reason: 'unreadable', lines };
}

export function noteDispatches(
  session: OpsSession,
  { side, execution: { capture }, request, seen }: Batch,
): void {
  if (!capture || side !== 'head') return;
  const { recording, index } = capture;
  if (!recording.hasDispatched) {
    for (const [id, what] of seen) if (what === 'passed') session.idleCases.add(id);
    return;
  }
  const shaders = [...recording.pipelines.values()].filter(({ dispatched }) => dispatched);
  for (const name of shaders.flatMap(({ shader }) => index.namesOf(shader)))
    session.dispatched.add(name);
  const [op, ...others] = new Set(
    request.cases.map((id) => session.ledger.head.catalogue.opOf(id)),
  );
  if (op !== undefined && others.length === 0 && !request.open) session.busyOps.add(op);
}

/** Under `-j` the wait for a result is not all that case's own, but the waits add up to the run's time. */
function noteSeconds({ ledger: { head }, seconds }: OpsSession, execution: Execution): void {
  for (const [index, { name }] of execution.transcript.results.entries()) {
    const [id, wait] = [head.catalogue.idOf(name), execution.waitSeconds?.[index]];
    if (id === undefined || wait === undefined || head.cases.has(id)) continue;
    seconds.set(id, (seconds.get(id) ?? 0) + wait);
  }
}

/** Trying switches and checking the device run other shaders, which must not count as tested. */
function isJudged({ env, unbounded }: BatchOptions): boolean {
  return !env && !unbounded;
}

export function deadlines(
  { policy, ledger, secondsLeft, spent }: OpsSession,
  side: SideName,
  cases: number,
  options: BatchOptions,
): Pick<WatchOptions, 'hangSeconds' | 'fenceSeconds' | 'limitSeconds' | 'pauseSeconds'> {
  const patience = cases === 1 ? TIMEOUTS_WHEN_ALONE : 1;
  const isSoftware = isSoftwareName(ledger[side].program?.device ?? '');
  return {
    hangSeconds: options.hangSeconds ?? patience * policy.hangTimeoutSeconds,
    // A software device can take minutes over one submission, and compiles in it too.
    fenceSeconds: isSoftware ? undefined : policy.hangTimeoutSeconds,
    limitSeconds: options.unbounded ? Number.POSITIVE_INFINITY : secondsLeft,
    pauseSeconds: options.until === undefined ? undefined : options.until - spent,
  };
}

function select(
  session: OpsSession,
  side: SideName,
  { cases, open }: BatchRequest,
): Pick<TestArguments, 'ops' | 'params'> & { cases: number[] } {
  const { catalogue, program } = session.ledger[side];
  if (open) return { ...openFilter(session, side), cases };
  const inOrder = cases.toSorted((a, b) => a - b);
  const filter = program?.partialListing ? filterByName : quickestFilter;
  return filter(catalogue, inOrder, filterLimit(session.host.os));
}

/** The user's own selection. `-o` can't exclude, so `-p` leaves out the skipped and the fatal. */
function openFilter(session: OpsSession, side: SideName): Pick<TestArguments, 'ops' | 'params'> {
  const { catalogue, cases } = session.ledger[side];
  const { ops, params } = session.policy.selection;
  const excluded = [
    ...[...scopeOf(catalogue, session.policy).skipped.values()].flat(),
    ...[...cases].filter(([, { outcome }]) => isFatal(outcome)).map(([id]) => id),
  ];
  if (excluded.length === 0) return { ops, params };
  const literals = excluded.map((id) => paramsPatternOf(catalogue.nameOf(id)));
  return { ops, params: `^(?!(?:${literals.join('|')})$).*(?:${params ?? ''})` };
}

/** Records one run of each of these cases. */
export function* recordTrials(
  session: OpsSession,
  batch: Batch,
  seen: Iterable<[number, SeenOutcome]>,
  setting: TrialSetting = 'apart',
): Steps {
  const { catalogue } = session.ledger[batch.side];
  const groups = groupBy(seen, ([id, what]) =>
    typeof what === 'string' ? what : `${catalogue.opOf(id)} ${what.outcome} ${what.finding.kind}`,
  );
  if (groups.size === 0) return;
  for (const [id, what] of [...groups.values()].flat()) {
    if (typeof what === 'string' || !isFatal(what.outcome)) continue;
    if (isFatal(session.ledger[batch.side].historyOf(id).outcome)) continue;
    yield* ask('log', fatalCaseLine(batch.side, catalogue.nameOf(id), what.outcome));
  }
  const packed = (group: [number, SeenOutcome][] = []): string => pack(group.map(([id]) => id));
  yield* session.record({
    type: 'trials',
    side: batch.side,
    batch: batch.number,
    setting,
    passed: packed(groups.get('passed')),
    unsupported: packed(groups.get('unsupported')),
    // Cases of one op that fail in one way share the first one's lines.
    failures: [...groups.values()].flatMap((group) => {
      const [[, first]] = group;
      return typeof first === 'string' ? [] : [{ ...first, cases: packed(group) }];
    }),
  });
}

interface Incident extends Pick<IncidentEvidence, 'side' | 'stage' | 'failure'> {
  request?: BatchRequest | null;
  batch?: number | null;
  setting?: TrialSetting;
}

export function* recordIncident(session: OpsSession, incident: Incident): Steps {
  const { request, batch = null, setting = 'apart' } = incident;
  const packed = request ? { ...request, cases: pack(request.cases) } : null;
  yield* session.record({ type: 'incident', ...incident, request: packed, batch, setting });
}
