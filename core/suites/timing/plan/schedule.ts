import { opOf } from '../../../cases/case.ts';
import { USUAL_TARGET } from '../../../statistics/screening.ts';
import type { TimingLedger, TimingSubject } from '../ledger.ts';
import { DEATHS_TO_BLAME, type PairSeries } from '../timing-pairs.ts';
import type { TimingSession } from './session.ts';

/**
 * At this share of the budget, new cases wait until the suspected changes are confirmed or cleared.
 */
const SURVEY_SHARE = 0.4;

/** A confirmation takes 10 to 20 pairs even of a huge change, so only the largest get one. */
const MAX_CLAIMS = 32;
/** Once this many cases of an op are confirmed, others' open questions come first. */
const CLAIMS_AN_OP = 3;

/** The subject that the next pair is best spent on, or null when none is left or affordable. */
export function nextSubject(
  session: TimingSession,
  subjects: TimingSubject[],
): TimingSubject | null {
  const { ledger, spent, budget, secondsLeft } = session;
  if (!session.hasTime) return null;
  const unseen = subjects.find(({ name }) => !ledger.series.has(name)) ?? null;
  if (unseen && spent < SURVEY_SHARE * budget) return unseen;

  const confirmed = confirmationsByOp(ledger);
  let best: { subject: TimingSubject; urgency: number } | null = null;
  for (const subject of subjects) {
    const series = ledger.series.get(subject.name);
    if (!series || !isOpen(series, ledger) || secondsOfPair(series) > secondsLeft) continue;
    const isWellCovered = (confirmed.get(opOf(subject.name)) ?? 0) >= CLAIMS_AN_OP;
    const urgency = urgencyOf(series, isWellCovered);
    if (!best || urgency > best.urgency) best = { subject, urgency };
  }
  return best?.subject ?? unseen;
}

function isOpen({ stage, disturbed, headDeaths }: PairSeries, { claims }: TimingLedger): boolean {
  if (stage.name === 'troubled') return headDeaths > 0 && headDeaths < DEATHS_TO_BLAME;
  if (disturbed) return false;
  if (stage.name === 'promoted') return claims[stage.direction] < MAX_CLAIMS;
  return stage.name === 'screening' || stage.name === 'confirming';
}

/** The first pair also compiles shaders, so the latest one is the best guess. */
function secondsOfPair({ pairs }: PairSeries): number {
  const last = pairs.at(-1);
  return last ? last.base.seconds + last.head.seconds : 0;
}

/** The largest change that noise does not explain comes first, and a slowdown before a gain. */
function urgencyOf({ stage, shift, noise, bets }: PairSeries, isWellCovered: boolean): number {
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
