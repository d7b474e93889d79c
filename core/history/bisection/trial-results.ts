import { counterpartsAmong } from '../../cases/counterparts.ts';
import { isFailure, type Outcome } from '../../cases/outcome.ts';
import { isCaseEvidence } from '../../engine/evidence.ts';
import { ledgerOf } from '../../engine/judge/job-ledgers.ts';
import type { SideLedger } from '../../engine/ledger/ledger.ts';
import type { TrialHistory } from '../../engine/ledger/trial-history.ts';
import type { BisectionStep } from '../../protocol/bisection.ts';
import { SIDES } from '../../protocol/job.ts';
import type { CaseChange, Explanation, JobResult, SideRecord } from '../../protocol/result.ts';
import type { Timing } from '../../protocol/timing.ts';
import type { Evidence } from '../../suites/schemas.ts';
import {
  type BisectTrial,
  type MeasuredSymptom,
  type TrialObservation,
  type TrialReading,
  UNCLEAR,
} from './trial.ts';

const WORSE: TrialReading = { sign: 'worse', size: 1 };
const BASE_TOO: TrialReading = { sign: 'base-too', size: 1 };
const FINE: TrialReading = { sign: 'fine', size: 0 };

/** What a trial's job shows of each symptom. The evidence is empty after a lab fault. */
export function observe(
  trial: Pick<BisectTrial, 'base' | 'head'>,
  symptoms: MeasuredSymptom[],
  result: JobResult,
  evidence: Evidence[],
): TrialObservation {
  const { builds } = result;
  const unbuilt = SIDES.filter((side) => builds[side]?.failure).map((side) => trial[side]);
  const fault = evidence.length === 0 ? result.reason : null;
  const read = fault ? () => UNCLEAR : readerOf(symptoms, result, evidence);
  return {
    readings: Object.fromEntries(symptoms.map((it) => [it.name, read(it)])),
    // When bisecting a build failure, a commit that does not build is bad, and not skipped.
    unbuilt: symptoms.some(({ kind }) => kind === 'build') ? [] : unbuilt,
    builds: SIDES.filter((side) => builds[side]?.cached === false).length,
    fault,
  };
}

/** A trial's outcome for its head commit, over all symptoms. */
export function outcomeOf(
  { head }: BisectTrial,
  observation: TrialObservation,
): BisectionStep['outcome'] {
  if (observation.unbuilt.includes(head)) return 'does-not-build';
  const signs = new Set(Object.values(observation.readings).map(({ sign }) => sign));
  if (!signs.has('worse') && !signs.has('base-too')) return signs.has('fine') ? 'good' : 'unclear';
  return signs.has('fine') ? 'mixed' : 'bad';
}

function readerOf(
  symptoms: MeasuredSymptom[],
  result: JobResult,
  evidence: Evidence[],
): (symptom: MeasuredSymptom) => TrialReading {
  const { head } = ledgerOf(evidence.filter(isCaseEvidence));
  const timings = new Map(result.timings.map((timing) => [timing.name, timing]));
  const changes = new Map(result.changes.map((change) => [change.name, change]));
  const ownNames = counterpartsAmong(
    symptoms.map(({ name }) => name),
    timings.size > 0 ? [...timings.keys()] : head.catalogue.names,
  );
  return ({ kind, name }) => {
    const own = ownNames.get(name);
    if (kind === 'build') return readBuild(result);
    if (kind === 'slowdown') return readTiming(timings.get(own ?? name));
    if (name === '') return readCrashOutsideCases(result, head);
    if (!head.program) return UNCLEAR;
    // A commit from before the case was written does not fail it.
    if (own === undefined) return FINE;
    const history = head.historyOf(head.catalogue.idOf(own) ?? -1);
    const reading = readCase(kind, history.outcome, changes.get(own));
    return kind === 'lost-support' ? reading : { ...reading, ...fatalityOf(history) };
  };
}

function fatalityOf({ apart, 'in-batch': inBatch }: TrialHistory): Pick<TrialReading, 'fatal'> {
  const failures = apart.failures + inBatch.failures;
  const deaths = apart.fatal + inBatch.fatal;
  return failures > 0 && (deaths === 0 || deaths === failures) ? { fatal: deaths > 0 } : {};
}

function readCase(
  kind: MeasuredSymptom['kind'],
  outcome: Outcome,
  change?: CaseChange,
): TrialReading {
  if (outcome === 'not-run') return UNCLEAR;
  if (kind !== 'lost-support') return change ? readFailures(change) : FINE;
  if (outcome !== 'unsupported') return FINE;
  // With no change, base has the case and does not support it either.
  return change ? WORSE : BASE_TOO;
}

function readBuild({ builds: { base, head } }: JobResult): TrialReading {
  if (!base || !head) return UNCLEAR;
  if (base.failure) return BASE_TOO;
  return head.failure ? WORSE : FINE;
}

function readTiming(timing: Timing | undefined): TrialReading {
  if (!timing?.ratio || timing.doubt === 'disturbed') return UNCLEAR;
  const { result, ratio: size } = timing;
  if (result === 'slower') return { sign: 'worse', size };
  return { sign: result === 'inconclusive' && size > 1 ? 'suspect' : 'fine', size };
}

/** Whether the test program crashed or hung with no one case to blame. */
export function isCrashOutsideCases({ cases, head }: Explanation): boolean {
  return cases.length === 0 && head !== null;
}

function readCrashOutsideCases({ explanations }: JobResult, head: SideLedger): TrialReading {
  const deaths = explanations.filter(isCrashOutsideCases);
  const death = deaths.find(({ change }) => change === 'regressed') ?? deaths[0];
  if (death) return readFailures(death);
  return head.program ? FINE : UNCLEAR;
}

function readFailures(
  seen: Pick<CaseChange, 'base' | 'head'> & Pick<Explanation, 'change'>,
): TrialReading {
  const [base, head] = [rateOf(seen.base), rateOf(seen.head)];
  if (seen.change === 'regressed' || seen.change === 'exposed')
    return { sign: 'worse', size: head };
  // One failure may be a flake that was always there.
  const baseFailsToo = (seen.base?.failures ?? 0) > 1 && base >= head / 2;
  if (baseFailsToo || seen.change === 'pre-existing') return { sign: 'base-too', size: base };
  return head > 0 ? { sign: 'suspect', size: head } : FINE;
}

/** The share of a side's runs that went wrong. */
export function rateOf(record: SideRecord | null): number {
  return record && isFailure(record.outcome) ? record.failures / Math.max(record.runs, 1) : 0;
}
