import { graver, isFailure, isFatal, type Outcome } from '../../cases/outcome.ts';
import type { Finding } from '../../diagnosis/finding.ts';
import type { SideRecord } from '../../protocol/result.ts';
import type { TrialSetting } from '../evidence.ts';

/** The cases of one process. */
export interface BatchRequest {
  cases: number[];
  workers: number;
  /** It uses the user's own filter, so that cases which a partial listing misses run too. */
  open: boolean;
}

export interface TrialTally {
  /** Runs that computed. An answer of "not supported" is none. */
  readonly runs: number;
  readonly failures: number;
  readonly fatal: number;
  /** The batch of the first failure. */
  readonly origin: BatchRequest | null;
}

/** All runs of one case on one side. Cases with the same results share one object. */
export interface TrialHistory extends Readonly<Record<TrialSetting, TrialTally>> {
  /** The most serious outcome of any run. */
  readonly outcome: Outcome;
  /** Of the first run with that outcome, unless a later one tells it more clearly. */
  readonly finding: Finding | null;
  /** The finding comes from a run under `-j`, where the workers' output is interleaved. */
  readonly isInterleaved: boolean;
}

const NO_RUNS: TrialTally = { runs: 0, failures: 0, fatal: 0, origin: null };

export const NEVER_RUN: TrialHistory = {
  outcome: 'not-run',
  finding: null,
  isInterleaved: false,
  apart: NO_RUNS,
  'in-batch': NO_RUNS,
};

export interface CaseTrial {
  outcome: Outcome;
  finding: Finding | null;
  setting: TrialSetting;
  request: BatchRequest | null;
}

export function withTrial(history: TrialHistory, trial: CaseTrial): TrialHistory {
  const { outcome, finding, setting } = trial;
  const isGraver = graver(history.outcome, outcome) !== history.outcome;
  const tally = outcome === 'unsupported' ? history[setting] : withRun(history[setting], trial);
  const isInterleaved = (trial.request?.workers ?? 1) > 1;
  const tells = isGraver || (!isInterleaved && clarifies(trial, history));
  return { ...history, ...(tells && { outcome, finding, isInterleaved }), [setting]: tally };
}

/** A cause that showed once is kept, as a rerun may not show it again. */
function clarifies({ outcome, finding }: CaseTrial, history: TrialHistory): boolean {
  if (!history.isInterleaved || outcome !== history.outcome) return false;
  const kind = history.finding?.kind;
  return kind === 'wrong-result' || kind === finding?.kind;
}

function withRun(tally: TrialTally, { outcome, request }: CaseTrial): TrialTally {
  if (!isFailure(outcome)) return { ...tally, runs: tally.runs + 1 };
  return {
    runs: tally.runs + 1,
    failures: tally.failures + 1,
    fatal: tally.fatal + Number(isFatal(outcome)),
    origin: tally.origin ?? request,
  };
}

/** The failure showed again among its neighbours, and never by itself. */
export function needsNeighbours(history: TrialHistory): boolean {
  return history['in-batch'].failures > 1 && history.apart.failures <= 1;
}

/** These count even if a retry passes, since they can harm other work on the GPU. */
export function isGrave({ outcome, finding }: TrialHistory): boolean {
  const kind = finding?.kind;
  return isFatal(outcome) || kind === 'memory-corruption' || kind === 'device-lost';
}

export function recordOf(history: TrialHistory, setting: TrialSetting): SideRecord {
  const { failures, runs } = history[setting];
  return { outcome: history.outcome, failures, runs };
}

/** A worker of ggml's takes up to 100 cases at a time. */
export const REACH = 100;

/** The part of a batch within reach of these cases: before them, and `after` places beyond. */
export function neighbourhood(batch: BatchRequest, centres: number[], after = 0): BatchRequest {
  const isCentre = new Set(centres);
  const near = new Set<number>();
  for (const [place, id] of batch.cases.entries()) {
    if (!isCentre.has(id)) continue;
    const stretch = batch.cases.slice(Math.max(0, place - REACH), place + after + 1);
    for (const neighbour of stretch) near.add(neighbour);
  }
  return { cases: [...new Set([...near, ...centres])], workers: batch.workers, open: false };
}
