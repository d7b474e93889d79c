import { isFailure, isFatal } from '../../cases/outcome.ts';
import { groupBy } from '../../group-by.ts';
import type { SideName } from '../../protocol/job.ts';
import type { Assessment } from './assessment.ts';
import type { TrialHistory } from './trial-history.ts';

interface Member extends Assessment {
  op: string;
  head: TrialHistory;
  base: TrialHistory | null;
}

/** Up to this many similar failures of one op are each confirmed with all their reruns. */
export const SMALL_FAMILY = 32;

/** How many cases of a larger family get all their reruns, and how many of those must agree. */
export const WITNESSES = 4;
export const QUORUM = 3;

/**
 * A family is the cases of one op that had the same outcome in every run of each side. In a large
 * family only a few cases, the witnesses, are confirmed. The others get the same result.
 */
export function judgeByFamily<Pair extends Member>(pairs: Pair[], small: number): Pair[] {
  const verdicts = new Map<Pair, Assessment>();
  for (const ofOp of groupBy(pairs.filter(hasFailed), ({ op }) => op).values()) {
    const steady = ofOp.filter(({ head, base }) => isSteady(head) && (!base || isSteady(base)));
    // In an op with flaky cases many witnesses turn out flaky, so take more at a time.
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

/**
 * A wrong result must show twice, so that a flaky case of the same op is not blamed with the
 * family.
 */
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
