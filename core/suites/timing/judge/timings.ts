import { median } from 'simple-statistics';
import { SIDES, type SideName } from '../../../protocol/job.ts';
import type { MeasuredTime, Timing } from '../../../protocol/timing.ts';
import {
  type SubjectList,
  type TimingLedger,
  type TimingSubject,
  testedFamilyOf,
} from '../ledger.ts';
import type { PairSeries } from '../timing-pairs.ts';

const MAX_GROWN_OPS = 5;

const NO_TIMES = {
  result: 'inconclusive',
  ratio: null,
  interval: null,
  pairs: 0,
  method: 'process',
  traceChanged: null,
  base: null,
  head: null,
  sensitivity: null,
  doubt: null,
  problem: null,
  grew: [],
} satisfies Omit<Timing, 'name' | 'subject'>;

/** A row for every subject that the suite reached, and for each that could never be timed. */
export function timingsOf(ledger: TimingLedger, { subjects, oneSided }: SubjectList): Timing[] {
  const lone = oneSided.map(({ name, side }): Timing => {
    const detail = `Only ${side} has this case.`;
    const problem = { kind: 'one-sided' as const, detail, sides: [side] };
    return { name, subject: 'op', ...NO_TIMES, problem };
  });
  return [...subjects.flatMap((subject) => timingOf(subject, ledger) ?? []), ...lone];
}

function timingOf(subject: TimingSubject, ledger: TimingLedger): Timing | null {
  const blank = { name: subject.name, subject: subject.kind, ...NO_TIMES };
  const missing = subject.kind === 'model' && ledger.missingModels.get(subject.source);
  if (missing) return { ...blank, problem: { ...missing, sides: [...SIDES] } };
  const series = ledger.series.get(subject.name);
  if (!series) return null;
  const problem = problemOf(series);
  if (problem) return { ...blank, problem };

  const { shift, interval, bets, sensitivity } = series.estimate;
  const ratio = Math.exp(shift);
  const [base, head] = [medianTime(series, 'base'), medianTime(series, 'head')];
  return {
    ...blank,
    ...conclusionOf(subject, series, ledger),
    ratio,
    interval,
    pairs: bets.length,
    method: series.pairs.at(-1)?.turns ? 'resident' : 'process',
    traceChanged: subject.kind === 'op' && ledger.changed ? ledger.changed.has(subject.name) : null,
    base,
    // Where the device's speed drifts, two medians can be far from the ratio of any pair.
    head: { ...head, microseconds: base.microseconds * ratio },
    sensitivity,
    grew: grownOps(subject, ledger),
  };
}

/** The first thing that went wrong, and the sides that it went wrong on. */
function problemOf({ pairs }: PairSeries): Timing['problem'] {
  for (const pair of pairs) {
    const troubles = SIDES.flatMap((side) => {
      const sample = pair[side];
      return 'trouble' in sample ? [{ side, trouble: sample.trouble }] : [];
    });
    const trouble = troubles.at(-1)?.trouble;
    const alike = troubles.filter((it) => it.trouble.kind === trouble?.kind);
    if (trouble) return { ...trouble, sides: alike.map(({ side }) => side) };
  }
  return null;
}

function conclusionOf(
  subject: TimingSubject,
  { stage, disturbed, isOpen }: PairSeries,
  { tests }: TimingLedger,
): Pick<Timing, 'result' | 'doubt'> {
  const inconclusive = (doubt: Timing['doubt']) => ({ result: 'inconclusive', doubt }) as const;
  if (disturbed) return inconclusive('disturbed');
  if (stage.name === 'confirmed') {
    const needsTests = stage.direction === 'faster' && subject.kind === 'op';
    const outcome = needsTests ? tests.get(testedFamilyOf(subject)) : 'passed';
    if (outcome === 'passed') return { result: stage.direction, doubt: null };
    return inconclusive(outcome === 'failed' ? 'fails-tests' : 'untested');
  }
  if (stage.name === 'cleared') return { result: 'same', doubt: null };
  return inconclusive(isOpen ? 'unconfirmed' : 'noisy');
}

function medianTime({ pairs }: PairSeries, side: SideName): MeasuredTime {
  const times = pairs.flatMap(({ [side]: sample }) => ('time' in sample ? [sample.time] : []));
  return {
    microseconds: median(times.map(({ microseconds }) => microseconds)),
    work: times[0]?.work ?? null,
  };
}

/** An op that only head runs, as when a fusion is lost, grew from nothing. */
function grownOps({ name }: TimingSubject, { profiles }: TimingLedger): Timing['grew'] {
  const [base, head] = SIDES.map(
    (side) => profiles.find((it) => it.subject === name && it.side === side)?.ops,
  );
  if (!base || !head) return [];
  const before = new Map(base);
  const grown = head
    .map(([op, microseconds]) => ({ op, base: before.get(op) ?? 0, head: microseconds }))
    .sort((a, b) => b.head - b.base - (a.head - a.base));
  const most = (grown[0]?.head ?? 0) - (grown[0]?.base ?? 0);
  return grown.filter((it) => it.head - it.base > most / 10 && most > 0).slice(0, MAX_GROWN_OPS);
}
