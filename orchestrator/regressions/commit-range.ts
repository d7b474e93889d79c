import { InputError } from '../../core/errors.ts';
import {
  CommitGraph,
  type CommitNode,
  MAX_COMMITS,
} from '../../core/history/bisection/commit-graph.ts';
import { type Commit, commitSchema } from '../../core/protocol/blame.ts';
import { grouped, shortId } from '../../core/text-format.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import { storable } from '../store/storable-json.ts';

/** A bisection's commits, as it stores them. */
export interface BisectionRange {
  good: Commit;
  bad: Commit;
  commits: number;
  graph: CommitNode[];
}

/** The good commit must be the bad one or an ancestor of it. */
export async function bisectionRangeOf(
  history: CommitHistory,
  good: string,
  bad: string,
): Promise<BisectionRange> {
  if ((await history.countBetween(good, bad)) > MAX_COMMITS) {
    throw new InputError(
      `More than ${grouped(MAX_COMMITS)} commits lie between ${shortId(good)} and ${shortId(bad)}, which is too many to bisect.`,
    );
  }
  const nodes = storable(await history.between(good, bad));
  const graph = new CommitGraph(nodes);
  return {
    good: commitSchema.parse(graph.get(good)),
    bad: commitSchema.parse(graph.get(bad)),
    commits: graph.line(good, bad).length - 1,
    graph: nodes,
  };
}
