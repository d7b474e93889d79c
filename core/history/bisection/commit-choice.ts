import { sum } from 'simple-statistics';

export interface CandidateCommit {
  id: string;
  weight: number;
  /** It does not build, or its trial showed nothing. */
  skipped: boolean;
}

/** Between two commits that don't build, the others probably don't either. */
const ENCLOSED_DISCOUNT = 8;
/** After this many, what lies between them is no longer tried. */
const MAX_SKIPPED = 8;

/**
 * The commit to try among those that follow the last good one, of which the last is the first bad
 * one. It halves their weight. Null when none is left that is worth a build.
 */
export function chooseCommit(candidates: CandidateCommit[]): string | null {
  const stretches = stretchesOf(candidates);
  // One alone is stepped over. Several may be a long run, whose ends are worth a search.
  if (stretches.length <= 2) return middleOf(candidates);
  const triesEnclosed = stretches.length <= MAX_SKIPPED;
  let best: { stretch: CandidateCommit[]; weight: number } | null = null;
  for (const [place, stretch] of stretches.entries()) {
    const isEnclosed = place > 0 && place < stretches.length - 1;
    if (stretch.length < 2 || (isEnclosed && !triesEnclosed)) continue;
    const weight = weightOf(stretch) / (isEnclosed ? ENCLOSED_DISCOUNT : 1);
    if (!best || weight > best.weight) best = { stretch, weight };
  }
  return best && middleOf(best.stretch);
}

/** Each ends in a commit that can't be tried, and holds no other such. */
function stretchesOf(candidates: CandidateCommit[]): CandidateCommit[][] {
  const stretches: CandidateCommit[][] = [[]];
  for (const candidate of candidates) {
    stretches.at(-1)?.push(candidate);
    if (candidate.skipped && candidate !== candidates.at(-1)) stretches.push([]);
  }
  return stretches;
}

function weightOf(stretch: CandidateCommit[]): number {
  return sum(stretch.map(({ weight }) => weight));
}

function middleOf(stretch: CandidateCommit[]): string | null {
  const half = weightOf(stretch) / 2;
  let best: { id: string; distance: number } | null = null;
  let behind = 0;
  for (const { id, weight, skipped } of stretch.slice(0, -1)) {
    behind += weight;
    const distance = Math.abs(behind - half);
    if (!skipped && (!best || distance < best.distance)) best = { id, distance };
  }
  return best?.id ?? null;
}
