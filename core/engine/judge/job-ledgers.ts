import { SIDES } from '../../protocol/job.ts';
import type { CaseEvidence } from '../evidence.ts';
import { Ledger } from '../ledger/ledger.ts';

export interface JobLedgers {
  /** Of the whole job. */
  ledger: Ledger;
  /** As each slice's plan saw it. A job that was not sliced has one. */
  slices: Ledger[];
  /** How many slices are left out because they listed other cases than the first one. */
  strays: number;
}

/** Adds up the evidence that can be trusted. */
export function ledgerOf(evidence: CaseEvidence[]): Ledger {
  return ledgersOf(evidence).ledger;
}

/** A sliced job's evidence is that of one slice after another, each up to its `end`. */
export function ledgersOf(evidence: CaseEvidence[]): JobLedgers {
  const [first = [], ...others] = splitAtEnds(evidence).map(admissible);
  const lead = addUp(first);
  if (others.length === 0) return { ledger: lead, slices: [lead], strays: 0 };

  const ledger = addUp(first);
  const slices = [lead];
  for (const items of others) {
    const slice = addUp(items);
    if (!listsTheSame(slice, lead)) continue;
    slices.push(slice);
    const batchesBefore = ledger.batches.length;
    for (const item of items) {
      if (item.type !== 'listing') ledger.add(renumbered(item, batchesBefore));
    }
  }
  return { ledger, slices, strays: others.length + 1 - slices.length };
}

function addUp(evidence: CaseEvidence[]): Ledger {
  const ledger = new Ledger();
  for (const item of evidence) ledger.add(item);
  return ledger;
}

function splitAtEnds(evidence: CaseEvidence[]): CaseEvidence[][] {
  const slices: CaseEvidence[][] = [[]];
  for (const item of evidence) {
    slices.at(-1)?.push(item);
    if (item.type === 'end') slices.push([]);
  }
  return slices.filter((items) => items.length > 0);
}

function listsTheSame(a: Ledger, b: Ledger): boolean {
  return SIDES.every((side) => a[side].catalogue.names.join() === b[side].catalogue.names.join());
}

function renumbered(item: CaseEvidence, batchesBefore: number): CaseEvidence {
  return 'batch' in item && item.batch !== null
    ? { ...item, batch: item.batch + batchesBefore }
    : item;
}

/** What can be trusted of one slice's evidence. */
export function admissible(evidence: CaseEvidence[]): CaseEvidence[] {
  const died = evidence.some((item) => item.type === 'end' && item.reason === 'dead-device');
  return died ? whileAlive(evidence) : evidence;
}

/** The first failure after the last pass may have killed the device. Later ones only show it dead. */
function whileAlive(evidence: CaseEvidence[]): CaseEvidence[] {
  const lastPass = evidence.findLastIndex((item) => item.type === 'trials' && item.passed !== '');
  const death = evidence.findIndex((item, index) => index > lastPass && showsFailure(item));
  return evidence.filter((item, index) => index <= death || death < 0 || !showsFailure(item));
}

function showsFailure(item: CaseEvidence): boolean {
  return item.type === 'incident' || (item.type === 'trials' && item.failures.length > 0);
}
