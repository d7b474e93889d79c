import { max, median, min, sum } from 'simple-statistics';
import { earlyEnd } from '../../../engine/judge/unjudged-reasons.ts';
import type { SuiteJudgement } from '../../../engine/suite.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { compileSummaryOf } from '../../../harness/pipeline-statistics.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { Verdict } from '../../../protocol/result.ts';
import {
  isTrustworthy,
  type Timing,
  type TimingProblem,
  type TimingSummary,
} from '../../../protocol/timing.ts';
import type { Noise } from '../../../statistics/noise.ts';
import { geometricMean, NOTABLE_CHANGE } from '../../../statistics/ratios.ts';
import { count, factor, listed, percent, TWOFOLD } from '../../../text-format.ts';
import type { TimingEvidence } from '../evidence.ts';
import { type SubjectList, TimingLedger } from '../ledger.ts';
import type { TimingPolicy } from '../policy.ts';
import { DEATHS_TO_BLAME } from '../timing-pairs.ts';
import { leftOutOf, notesOn } from './notes.ts';
import { predictionsOf } from './predictions.ts';
import { timingsOf } from './timings.ts';

interface Decision {
  verdict: Verdict;
  reason: string;
  labFault?: boolean;
}

/** Judges head's speed against base's. Nothing that the agent concluded is taken on trust. */
export function judgeTiming(evidence: TimingEvidence[], policy: TimingPolicy): SuiteJudgement {
  const ledger = new TimingLedger(policy);
  for (const item of evidence) ledger.add(item);
  const subjectList = ledger.subjectList();
  const timings = timingsOf(ledger, subjectList);
  const { verdict, reason, labFault = false } = decide(ledger, subjectList, timings, policy);
  const timingSummary = summarise(timings, ledger);
  const { head } = ledger.programs;
  const software = head !== undefined && (isSoftwareName(head.device) || head.backend === 'CPU');
  return {
    result: {
      verdict,
      reason,
      device: head ? { name: head.device, software } : null,
      timings,
      timingSummary,
      compilation: compileSummaryOf(evidence.find((item) => item.type === 'compilation')),
      leftOut: leftOutOf(ledger, subjectList, timings),
      notes: notesOn(ledger, timings, timingSummary),
    },
    labFault,
    learnt: { noise: noiseOf(ledger), rotation: nextRotation(subjectList, timings, policy) },
  };
}

/** It stops at the first case that was not reached, unless that had the whole budget before it. */
function nextRotation(
  { rotating }: SubjectList,
  timings: Timing[],
  { rotation }: TimingPolicy,
): number | undefined {
  if (rotation === null) return undefined;
  const reached = new Set(timings.map(({ name }) => name));
  const steps = rotating.findIndex((name) => !reached.has(name));
  return steps < 0 ? rotation : (rotation + Math.max(steps, 1)) % rotating.length;
}

function noiseOf({ series }: TimingLedger): Record<string, Noise> {
  const telling = [...series].filter(([, it]) => it.estimate.bets.length > 1 && !it.disturbed);
  return Object.fromEntries(telling.map(([name, { estimate }]) => [name, estimate.noise]));
}

function decide(
  ledger: TimingLedger,
  subjectList: SubjectList,
  timings: Timing[],
  policy: TimingPolicy,
): Decision {
  const { failOverPercent, identicalSides } = policy;
  const obstacle = earlyEnd(ledger.end, true);
  if (obstacle) return { verdict: 'unjudged', ...obstacle };
  const fatalOnHead = [...ledger.series.values()].filter((it) => it.headDeaths >= DEATHS_TO_BLAME);
  if (fatalOnHead.length > 0 && !identicalSides) {
    const cases = count(fatalOnHead.length, 'case');
    return { verdict: 'regression', reason: `Head crashes or hangs in ${cases} that base times.` };
  }
  const timed = timings.filter(({ ratio }) => ratio !== null);
  if (timed.length === 0) return nothingTimed(timings);
  if (timed.every(({ doubt }) => doubt === 'disturbed')) {
    return { verdict: 'unjudged', reason: 'The device was disturbed throughout.', labFault: true };
  }
  const slower = timed.filter(({ result }) => result === 'slower');
  const slowest = Math.max(...slower.map(({ ratio }) => ratio ?? 1));
  const tally = `Of ${count(timed.length, 'case')} timed, ${tallyOf(timed, slowest)}.`;
  const reason = [tally, ...gapsIn(ledger, subjectList, timings)].join(' ');
  const blocks = failOverPercent !== null && !identicalSides && slowest > 1 + failOverPercent / 100;
  if (blocks)
    return { verdict: 'regression', reason: `${reason} Over ${failOverPercent}% blocks.` };
  const lost = timings.find(isLostOnHead)?.problem ?? (!identicalSides && unfinishedOnHead(ledger));
  if (lost) return { verdict: 'unjudged', reason: `${reason} On head alone: ${lost.detail}` };
  if (slower.length === 0) return { verdict: 'pass', reason };
  if (identicalSides) return { verdict: 'pass', reason: `${reason} The two sides are identical.` };
  if (failOverPercent === null) return { verdict: 'pass', reason: `${reason} This is advice.` };
  return { verdict: 'pass', reason: `${reason} Only over ${failOverPercent}% blocks.` };
}

/** Sentences on what a reader would take to have been timed, and was not. */
function gapsIn(
  { changed, series }: TimingLedger,
  { subjects }: SubjectList,
  timings: Timing[],
): string[] {
  const troubled = timings.filter(isTroubled).length;
  const unreached = subjects.filter(({ name }) => changed?.has(name) && !series.has(name)).length;
  return [
    ...(troubled > 0 ? [`${troubled} more could not be timed.`] : []),
    ...(unreached > 0 ? [`The budget ended before ${count(unreached, 'changed case')}.`] : []),
  ];
}

/** The budget ended before head was blamed for this, or cleared of it. */
function unfinishedOnHead({ series }: TimingLedger): TimingProblem | undefined {
  return [...series.values()].flatMap((it) => it.unfinishedOnHead ?? [])[0];
}

/** Base gave a time, and head gave none that can be read or that came from the GPU. */
function isLostOnHead({ problem }: Timing): boolean {
  if (!problem || problem.sides.includes('base')) return false;
  return ['missing-row', 'invalid-time', 'not-on-gpu'].includes(problem.kind);
}

function tallyOf(timed: Timing[], slowest: number): string {
  const number = (result: Timing['result']): number =>
    timed.filter((timing) => timing.result === result).length;
  const slower = number('slower');
  const wrong = timed.filter(({ doubt }) => doubt === 'fails-tests').length;
  const open = number('inconclusive') - wrong;
  const most = slower > 1 ? 'up to ' : '';
  const loss =
    slowest < TWOFOLD
      ? `slower by ${most}${percent(slowest - 1)}`
      : `${most}${factor(slowest)} slower`;
  return listed([
    slower > 0 ? `${slower} got ${loss}` : 'none is confirmed slower',
    ...(number('faster') > 0 ? [`${number('faster')} got faster`] : []),
    ...(wrong > 0 ? [`${wrong} gained time with failing tests`] : []),
    ...(open > 0 ? [`${open} stayed inconclusive`] : []),
  ]);
}

/** Every device declines some cases. That matters only where the sides differ. */
function isTroubled({ problem }: Timing): boolean {
  return problem !== null && (problem.kind !== 'unsupported' || problem.sides.length === 1);
}

function nothingTimed(timings: Timing[]): Decision {
  const problem = timings.find((timing) => timing.problem)?.problem;
  const why = problem?.detail ?? 'There was no perf case, or the budget was too short for a pair.';
  return {
    verdict: 'unjudged',
    reason: `Nothing was timed. ${why}`,
    labFault: problem?.kind === 'not-on-gpu',
  };
}

function summarise(timings: Timing[], ledger: TimingLedger): TimingSummary | null {
  const { series } = ledger;
  const timed = timings.filter(({ ratio }) => ratio !== null);
  if (timed.length === 0) return null;
  const ratiosOf = (isCounted: (timing: Timing) => boolean): number[] =>
    timed.filter(isCounted).map(({ ratio }) => ratio ?? 1);
  const right = ratiosOf(isTrustworthy);
  const settled = ratiosOf(({ result }) => result !== 'inconclusive');
  const slower = ratiosOf(({ result }) => result === 'slower');
  const faster = ratiosOf(({ result }) => result === 'faster');
  const sensitivities = timings.flatMap(({ sensitivity }) => sensitivity ?? []);
  const pairs = timings.flatMap(({ name, ratio }) => (ratio && series.get(name)?.pairs) || []);
  const secondsOf = (side: SideName): number => sum(pairs.map((pair) => pair[side].seconds));
  return {
    timed: timed.length,
    geometricMean: right.length > 0 ? geometricMean(right) : 1,
    best: settled.length > 0 ? min(settled) : 1,
    worst: settled.length > 0 ? max(settled) : 1,
    shareSlower: slower.filter((ratio) => ratio > 1 + NOTABLE_CHANGE).length / timed.length,
    shareFaster: faster.filter((ratio) => ratio < 1 - NOTABLE_CHANGE).length / timed.length,
    sensitivity:
      sensitivities.length > 0
        ? { typical: median(sensitivities), worst: max(sensitivities) }
        : null,
    seconds: { base: secondsOf('base'), head: secondsOf('head') },
    predictions: predictionsOf(ledger, timings),
  };
}
