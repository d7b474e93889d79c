import { isFailure, isFatal } from '../../cases/outcome.ts';
import { groupBy } from '../../groups.ts';
import type { SideName } from '../../protocol/job.ts';
import type { Assessment } from './assessment.ts';
import type { TrialHistory } from './trial-history.ts';

interface Member extends Assessment {
  op: string;
  head: TrialHistory;
  base: TrialHistory | null;
}

/** Up to this many like failures of one op are each confirmed in full. */
export const SMALL_FAMILY = 32;

/** How many of a large family are put to the full test, and how many of those must agree. */
export const WITNESSES = 4;
export const QUORUM = 3;

/**
 * A family is the cases of one op that have gone the same way on every run of each side. In a large
 * one a few witnesses are confirmed in full, and the others follow them.
 */
export function judgeByFamily<Pair extends Member>(pairs: Pair[], small: number): Pair[] {
  const verdicts = new Map<Pair, Assessment>();
  for (const ofOp of groupBy(pairs.filter(hasFailed), ({ op }) => op).values()) {
    const steady = ofOp.filter(({ head, base }) => isSteady(head) && (!base || isSteady(base)));
    // Where cases come and go, witnesses keep dropping out: take more at a time.
    const witnesses = Math.max(WITNESSES, 2 * (ofOp.length - steady.length));
    const families = groupBy(steady, ({ head, base }) => `${head.outcome} ${base?.outcome}`);
    for (const family of families.values()) {
      if (family.length > small) judgeFamily(family, witnesses, verdicts);
    }
  }
  return pairs.map((pair) => ({ ...pair, ...verdicts.get(pair) }));
}

function judgeFamily<Pair extends Member>(
  family: Pair[],
  witnesses: number,
  verdicts: Map<Pair, Assessment>,
): void {
  const confirmed = family.filter(({ want }) => want === null);
  const open = family.filter(({ want }) => want !== null);
  const change = confirmed[QUORUM - 1]?.change;
  if (change !== undefined) {
    for (const member of open) verdicts.set(member, { change, want: secondRun(member) });
    return;
  }
  const waiting = open.toSorted((a, b) => runsOf(b) - runsOf(a)).slice(witnesses);
  for (const member of waiting) verdicts.set(member, { change: member.change, want: null });
}

/** A wrong result must show twice, so that a flake in the same op is not swept along. */
function secondRun({ head, base }: Member): Assessment['want'] {
  const side: SideName = isFailure(head.outcome) ? 'head' : 'base';
  const failing = side === 'head' ? head : base;
  if (!failing || isFatal(failing.outcome) || failing.apart.runs > 1) return null;
  return { sides: [side], setting: 'apart' };
}

function hasFailed({ head, base }: Member): boolean {
  return (
    isFailure(head.outcome) || (head.outcome === 'passed' && isFailure(base?.outcome ?? 'not-run'))
  );
}

function isSteady({ outcome, apart }: TrialHistory): boolean {
  return outcome !== 'not-run' && (apart.failures === 0 || apart.failures === apart.runs);
}

function runsOf({ head, base }: Member): number {
  return head.apart.runs + (base?.apart.runs ?? 0);
}
