import type { Catalogue } from '../../../cases/catalogue.ts';
import type { CaseFailure } from '../../../engine/evidence.ts';
import type { BatchRequest } from '../../../engine/ledger/trial-history.ts';
import {
  deathOf,
  type Execution,
  endedAbnormally,
  failureOf,
} from '../../../engine/process/execution.ts';
import type { PrintedResult } from '../../../engine/process/transcript.ts';
import { groupBy } from '../../../group-by.ts';

export type SeenOutcome = 'passed' | 'unsupported' | CaseFailure;

interface ProcessDeath {
  failure: CaseFailure;
  /** A death in mid-run has suspects. The others happened before or after every case. */
  when: 'start' | 'mid-run' | 'exit';
  /** The cases that were next in line: one for a single worker, and about one for each of many. */
  suspects: number[];
}

/** What one process showed of the cases that it was given. */
export interface BatchReport {
  seen: Map<number, SeenOutcome>;
  /** Cases that finished, but whose verdict was still in the output buffer when the program died. */
  verdictLost: number[];
  /** The cases that were next in line when it ended, for whatever reason. */
  underway: number[];
  death: ProcessDeath | null;
}

interface Expectation {
  catalogue: Catalogue;
  /** The cases in the order that one worker runs them. */
  sequence: number[];
  request: BatchRequest;
  device: string | undefined;
}

export function readBatch(execution: Execution, expected: Expectation): BatchReport {
  const { transcript } = execution;
  // Whatever another device computed says nothing about this one.
  const onDevice = transcript.description === null || transcript.description === expected.device;
  const results = onDevice ? transcript.results : [];
  const printed = groupBy(results, ({ name }) => expected.catalogue.idOf(name));

  const seen = new Map<number, SeenOutcome>();
  const verdictLost: number[] = [];
  for (const [id, places] of groupBy(expected.sequence, (id) => id)) {
    const lines = printed.get(id) ?? [];
    const listed = transcript.failing.has(expected.catalogue.nameOf(id));
    const what = summarise(lines, places.length, listed, execution);
    if (what) seen.set(id, what);
    else if (lines.length >= places.length) verdictLost.push(id);
  }
  const { request, sequence } = expected;
  const heads = transcript.closed ? [] : headsOfGaps(sequence, printed);
  const isSerial = request.workers === 1 && !request.open;
  // Lines that are missing before the last one printed were lost, and are not a death.
  const underway = isSerial ? heads.slice(-1).filter(() => !isFinished(sequence, printed)) : heads;
  return { seen, verdictLost, underway, death: findDeath(execution, request, underway) };
}

function summarise(
  lines: PrintedResult[],
  repeats: number,
  listedAsFailing: boolean,
  { transcript, systemLog, capture }: Execution,
): SeenOutcome | null {
  const failed = lines.find(({ verdict }) => verdict === 'failed');
  if (failed) return failureOf([...failed.lines, ...systemLog], capture);
  if (listedAsFailing)
    return failureOf([...transcript.allocationLines, ...transcript.tail], capture);
  const verdicts = lines.flatMap(({ verdict }) => verdict ?? []);
  if (verdicts.length < (transcript.closed ? 1 : repeats)) return null;
  return verdicts.includes('passed') ? 'passed' : 'unsupported';
}

function findDeath(
  execution: Execution,
  request: BatchRequest,
  suspects: number[],
): ProcessDeath | null {
  const { transcript, stoppedFor } = execution;
  const unfinished = suspects.length > 0;
  if (!endedAbnormally(execution) && !(unfinished && stoppedFor === null)) {
    // Such as an object that is leaked, which shows only when the device is destroyed.
    if (!transcript.violation || stoppedFor !== null) return null;
    return { failure: failureOf([transcript.violation]), when: 'exit', suspects: [] };
  }

  const failure = deathOf(execution);
  if (transcript.results.length === 0 && failure.finding.kind === 'init-failure') {
    return { failure, when: 'start', suspects: [] };
  }
  if (unfinished || (request.open && !transcript.closed))
    return { failure, when: 'mid-run', suspects };
  return { failure, when: 'exit', suspects: [] };
}

function isFinished(
  sequence: number[],
  printed: Map<number | undefined, PrintedResult[]>,
): boolean {
  const last = sequence.at(-1);
  return (printed.get(last)?.length ?? 0) >= sequence.filter((id) => id === last).length;
}

/**
 * The first case of each stretch that printed nothing. A name is printed after its case has run,
 * and each worker takes its cases in order, so these are the ones that were running.
 */
function headsOfGaps(
  sequence: number[],
  printed: Map<number | undefined, PrintedResult[]>,
): number[] {
  const passedBy = new Map<number, number>();
  const heads = new Set<number>();
  let previousPrinted = true;
  for (const id of sequence) {
    const place = passedBy.get(id) ?? 0;
    passedBy.set(id, place + 1);
    const wasPrinted = place < (printed.get(id)?.length ?? 0);
    if (previousPrinted && !wasPrinted) heads.add(id);
    previousPrinted = wasPrinted;
  }
  return [...heads];
}
