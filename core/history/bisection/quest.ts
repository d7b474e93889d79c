import { MAX_REPEATS } from '../../options/shared.ts';
import type { Graph } from './graph.ts';
import type { Complaint, Reading, Trial } from './trial.ts';

export type Seen = Reading & Pick<Trial, 'base' | 'head'>;

/** All that the search for one complaint's cause goes by. */
export interface Quest {
  complaint: Complaint;
  graph: Graph;
  /** What each trial that ran it showed, oldest first. */
  seen: Seen[];
  unbuilt: Set<string>;
  /** Commits that are already to blame for something like it. */
  suspects: string[];
  /** No more trials are to be had. */
  exhausted: boolean;
}

/** The trial that one complaint would like next. */
export interface Wish extends Omit<Trial, 'names'> {
  /** From its last good commit to its first bad one. Any trial among these teaches it something. */
  window: string[];
}

export const MAX_TRIES = 3;

/**
 * How many failures a bad commit should show. Seven against none are beyond chance, and a trial that
 * only steers the search can do with fewer.
 */
const EXPECTED_FAILURES = { check: 12, search: 8, confirm: 12 };
const STEADY = 0.95;

export function seenBetween({ seen }: Quest, base: string, head: string): Seen[] {
  return seen.filter((it) => it.base === base && it.head === head);
}

/** Null when these two have been set against each other often enough. */
export function wishFor(
  quest: Quest,
  wish: Omit<Wish, 'repeats'>,
  maxTries = MAX_TRIES,
): Wish | null {
  const tries = seenBetween(quest, wish.base, wish.head);
  if (quest.exhausted || tries.length >= maxTries) return null;
  const misses = tries.filter(({ sign }) => sign !== 'unclear').length;
  return { ...wish, repeats: repeatsFor(quest.complaint, wish.purpose, misses) };
}

function repeatsFor({ kind, size }: Complaint, purpose: Trial['purpose'], misses: number): number {
  const mayComeAndGo = kind === 'failure' || kind === 'intermittent';
  if (!mayComeAndGo || (size >= STEADY && misses === 0)) return 1;
  return Math.min(MAX_REPEATS, Math.ceil((EXPECTED_FAILURES[purpose] / size) * 2 ** misses));
}
