import { median } from 'simple-statistics';
import { opOf } from '../../../cases/case.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { USUAL_TARGET } from '../../../statistics/screening.ts';
import type { OpCase, TimingLedger, TimingSubject } from '../ledger.ts';
import { DEATHS_TO_BLAME, type PairSeries } from '../timing-pairs.ts';
import type { ResidentBatch } from './resident-pair.ts';
import type { TimingSession } from './session.ts';

/**
 * At this share of the budget, new cases wait until the suspected changes are confirmed or cleared.
 * One resident pair confirms many cases at once, and so needs less of it.
 */
const SURVEY_SHARE = { process: 0.4, resident: 0.6 };

/** A confirmation takes 10 to 25 pairs even of a huge change, so only the largest get one. */
const MAX_CLAIMS = { process: 32, resident: 256 };
/** Once this many cases of an op are confirmed, others' open questions come first. */
const CLAIMS_AN_OP = 3;

/** A pair of processes takes about a second to start. The GPU's sensors are read between pairs. */
const BATCH_SECONDS = { least: 2, most: 20 };
/** A batch leaves room for this many more: in the survey, and for a confirmation's many pairs. */
const BATCHES_LEFT = { survey: 4, confirmation: 20 };
const USUAL_CASE_SECONDS = 0.2;

/** What one pair of processes is to time. */
export interface NextPair {
  what: TimingSubject | ResidentBatch;
  /** The job could end without it. */
  isSpare: boolean;
}

/** What the next pair of processes is best spent on, or null when nothing is left or affordable. */
export function nextToTime(session: TimingSession, subjects: TimingSubject[]): NextPair | null {
  if (!session.hasTime) return null;
  const needed = queueOf(session, subjects);
  const isSpare = needed.length === 0;
  const queue = isSpare ? spareQueueOf(session, subjects) : needed;
  const [first] = queue;
  if (!first) return null;
  if (!session.isResident(first)) return { what: first, isSpare };
  const { cases, seconds } = batchOf(
    session,
    queue.filter((subject) => session.isResident(subject)),
  );
  // A pair takes cases of one list. Filling it up from further down would put those ahead of their turn.
  return { what: { cases: cases.filter(({ list }) => list === first.list), seconds }, isSpare };
}

function queueOf(session: TimingSession, subjects: TimingSubject[]): TimingSubject[] {
  const { ledger, spent, budget } = session;
  const methodOf = (subject: TimingSubject) =>
    session.isResident(subject) ? 'resident' : 'process';
  const unseen = inSurveyOrder(
    session,
    subjects.filter(({ name }) => !ledger.series.has(name)),
  );
  if (unseen[0] && spent < SURVEY_SHARE[methodOf(unseen[0])] * budget) return unseen;

  const confirmed = confirmationsByOp(ledger);
  const open = affordableAmong(session, subjects)
    .filter(({ subject, series }) => needsPair(series, ledger, MAX_CLAIMS[methodOf(subject)]))
    .map(({ subject, series }) => {
      const isWellCovered = (confirmed.get(opOf(subject.name)) ?? 0) >= CLAIMS_AN_OP;
      const canWait = session.isResident(subject) && !isSuspect(series);
      return { subject, canWait, urgency: urgencyOf(series, isWellCovered) };
    })
    .sort((a, b) => b.urgency - a.urgency);
  // A resident pair takes many cases, so mere noise must not keep it from those that are unseen.
  const those = (canWait: boolean): TimingSubject[] =>
    open.filter((it) => it.canWait === canWait).map(({ subject }) => subject);
  return [...those(false), ...unseen, ...those(true)];
}

/**
 * What is left of a budget goes to the cases that may still hide a small slowdown. With no budget,
 * resident cases get as long again as the needed pairs took.
 */
function spareQueueOf(session: TimingSession, subjects: TimingSubject[]): TimingSubject[] {
  const { budget, spent, spentOnSpares } = session;
  const hasBudget = Number.isFinite(budget);
  if (!hasBudget && spentOnSpares >= spent / 2) return [];
  return affordableAmong(session, subjects)
    .filter(({ series }) => series.wantsSparePair && !series.disturbed)
    .filter(({ subject }) => hasBudget || session.isResident(subject))
    .sort((a, b) => a.series.pairs.length - b.series.pairs.length)
    .map(({ subject }) => subject);
}

/** Those that have had a pair, and can have another. */
function affordableAmong(
  session: TimingSession,
  subjects: TimingSubject[],
): { subject: TimingSubject; series: PairSeries }[] {
  return subjects.flatMap((subject) => {
    const series = session.ledger.series.get(subject.name);
    if (!series || !session.canTime(subject)) return [];
    return secondsOfPair(series) <= session.secondsLeft ? [{ subject, series }] : [];
  });
}

/** A software device takes seconds over a large case, so there the small ones go first. */
function inSurveyOrder(
  { ledger, costs, policy }: TimingSession,
  unseen: TimingSubject[],
): TimingSubject[] {
  // Nights must keep to the rotation, or each would time the same small cases.
  if (policy.rotation !== null || !isSoftwareName(ledger.programs.head?.device ?? ''))
    return unseen;
  const isControl = ({ name }: TimingSubject): number =>
    Number(costs.has(name) && !ledger.changed?.has(name));
  const costOf = ({ name }: TimingSubject): number => costs.get(name) ?? 0;
  return unseen.toSorted((a, b) => isControl(a) - isControl(b) || costOf(a) - costOf(b));
}

/** The first of these cases, and as many more as should fit the time of one batch. */
function batchOf({ ledger, secondsLeft }: TimingSession, queue: OpCase[]): ResidentBatch {
  const first = ledger.series.get(queue[0]?.name ?? '');
  const share = secondsLeft / BATCHES_LEFT[first && isSuspect(first) ? 'confirmation' : 'survey'];
  const seconds = Math.min(Math.max(share, BATCH_SECONDS.least), BATCH_SECONDS.most);
  // The few cases that had pipelines to compile say little of the next.
  const usual = median([USUAL_CASE_SECONDS, ...[...ledger.series.values()].map(secondsOfPair)]);
  const cases: OpCase[] = [];
  let expected = 0;
  for (const subject of queue) {
    if (expected >= seconds) break;
    const series = ledger.series.get(subject.name);
    expected += series ? secondsOfPair(series) : usual;
    cases.push(subject);
  }
  return { cases, seconds: 2 * Math.max(seconds, expected) };
}

/** It has passed the screen, or looks as if it will. */
function isSuspect({ stage, estimate }: PairSeries): boolean {
  if (stage.name !== 'screening') return stage.name !== 'undecided' && stage.name !== 'cleared';
  return Math.abs(estimate.shift) >= Math.max(USUAL_TARGET, 2 * estimate.error);
}

function needsPair(series: PairSeries, { claims }: TimingLedger, maxClaims: number): boolean {
  const { stage, disturbed, headDeaths } = series;
  if (stage.name === 'troubled') return headDeaths > 0 && headDeaths < DEATHS_TO_BLAME;
  if (disturbed) return false;
  if (stage.name === 'promoted') return claims[stage.direction] < maxClaims;
  return series.isOpen;
}

/** The first pair also compiles shaders, so the latest one is the best guess. */
function secondsOfPair({ pairs }: PairSeries): number {
  const last = pairs.at(-1);
  return last ? last.base.seconds + last.head.seconds : 0;
}

/** The largest change that noise does not explain comes first, and a slowdown before a gain. */
function urgencyOf({ stage, estimate }: PairSeries, isWellCovered: boolean): number {
  const { shift, noise, bets } = estimate;
  if (stage.name === 'troubled') return Number.POSITIVE_INFINITY;
  const size = Math.abs(shift) - noise.spread / Math.sqrt(bets.length);
  const urgency = shift > 0 ? size : Math.min(size, size / 4);
  if (!isWellCovered || stage.name === 'confirming') return urgency;
  // Below whatever looks like a change elsewhere, and still in the order of size.
  return (USUAL_TARGET / 8) * Math.tanh(urgency);
}

function confirmationsByOp({ series }: TimingLedger): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [name, { stage }] of series) {
    if (stage.name === 'confirmed') counts.set(opOf(name), (counts.get(opOf(name)) ?? 0) + 1);
  }
  return counts;
}
