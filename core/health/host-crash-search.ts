import * as z from 'zod';
import { isCaseEvidence } from '../engine/evidence.ts';
import { Ledger } from '../engine/ledger/ledger.ts';
import type { JobSpec } from '../engine/suite.ts';
import { narrowed } from '../planning/narrow-spec.ts';
import { type SideName, sideNameSchema } from '../protocol/job.ts';
import type { Evidence } from '../suites/schemas.ts';

/** The batch that was running when a machine went down. */
export interface SuspectBatch {
  side: SideName;
  cases: string[];
}

/** The search for the one case of that batch that crashes the host. */
export const searchSchema = z.object({
  side: sideNameSchema,
  /** Those that are not cleared yet. */
  cases: z.array(z.string()),
  /** How many of them one task runs. */
  width: z.int().positive(),
  /** Head's culprit is known, and base is being tried with it. */
  isControl: z.boolean(),
});
export type HostCrashSearch = z.infer<typeof searchSchema>;

export type HostCrashSearchStep =
  | { search: HostCrashSearch }
  /** No culprit means that each suspect ran, and the machine stayed up. */
  | { culprit: string | null; onlyOnHead: boolean };

/** A run that goes well costs seconds and a reboot minutes. So three reboots find one in 32,768. */
const PARTS = 32;

/** A batch that was named and has no results. */
export function isMidBatch(evidence: Pick<Evidence, 'type'>[]): boolean {
  const marks = ['batch', 'trials', 'incident', 'end'];
  return evidence.findLast(({ type }) => marks.includes(type))?.type === 'batch';
}

export function suspectsIn(evidence: Evidence[]): SuspectBatch | null {
  const last = evidence.findLast((item) => item.type === 'batch');
  if (!last || !isMidBatch(evidence)) return null;
  const ledger = new Ledger();
  for (const item of evidence.filter(isCaseEvidence)) ledger.add(item);
  const side = ledger[last.side];
  const cases = side.unpack(last.cases).map((id) => side.catalogue.nameOf(id));
  return cases.length > 0 ? { side: last.side, cases } : null;
}

export function searchAmong({ side, cases }: SuspectBatch): HostCrashSearch {
  return { side, cases, width: Math.ceil(cases.length / PARTS), isControl: false };
}

/** Both of its sides are the one under suspicion, so that nothing else can bring the machine down. */
export function specOfSearch(job: JobSpec, { side, cases, width }: HostCrashSearch): JobSpec {
  const spec = narrowed(job, { cases: cases.slice(0, width), repeats: 1, neighbours: false });
  return { ...spec, base: job[side], head: job[side] };
}

/** Where a search stands once its latest task has taken the machine down, or has not. */
export function advanceSearch(search: HostCrashSearch, wentDown: boolean): HostCrashSearchStep {
  const { side, cases, width, isControl } = search;
  const [first = null] = cases;
  if (isControl) return { culprit: first, onlyOnHead: !wentDown };
  if (!wentDown) {
    if (cases.length <= width) return { culprit: null, onlyOnHead: false };
    return { search: { ...search, cases: cases.slice(width) } };
  }
  const tried = cases.slice(0, width);
  if (tried.length > 1) return { search: searchAmong({ side, cases: tried }) };
  if (side === 'base') return { culprit: first, onlyOnHead: false };
  return { search: { side: 'base', cases: tried, width: 1, isControl: true } };
}
