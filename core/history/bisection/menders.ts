import type { CommitGraph } from './commit-graph.ts';

/** A subject is only a hint, so these choose what to try and decide nothing. */
const REVERT = /\brevert/i;
const FIX = /\bfix/i;

/** Each costs a build. */
const MAX_FIX_CANDIDATES = 2;

/** The commits after a culprit, and before the line's bad one, that may have undone its harm. */
export function fixCandidatesOf(graph: CommitGraph, line: string[], culprit: string): string[] {
  const touched = new Set(graph.get(culprit).files);
  const later = line
    .slice(line.indexOf(culprit) + 1, -1)
    .map((id) => graph.get(id))
    .filter(({ files }) => files.some((file) => touched.has(file)));
  const claims = [REVERT, FIX].flatMap((word) => later.filter(({ subject }) => word.test(subject)));
  return [...new Set(claims.map(({ id }) => id))].slice(0, MAX_FIX_CANDIDATES);
}
