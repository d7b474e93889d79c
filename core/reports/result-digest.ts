import { opOf } from '../cases/case.ts';
import type { CaseResult } from '../engine/judge/case-results.ts';
import { groupBy } from '../group-by.ts';
import type { JobResult } from '../protocol/result.ts';
import {
  CASES_KEPT,
  EXPLANATIONS_KEPT,
  type OpTally,
  type ResultDigest,
} from '../protocol/summary.ts';

const PIPELINE_ROWS_KEPT = 100;

/** `outcomes` are those of all of head's cases, which the result itself does not hold. */
export function digestOf(result: JobResult, outcomes: CaseResult[]): ResultDigest {
  const { changes, timings, environments: _, explanations, compilation, ...rest } = result;
  return {
    ...rest,
    ...(compilation && {
      compilation: {
        ...compilation,
        paths: compilation.paths.slice(0, PIPELINE_ROWS_KEPT),
        statistics: compilation.statistics.slice(0, PIPELINE_ROWS_KEPT),
      },
    }),
    explanations: explanations.slice(0, EXPLANATIONS_KEPT).map((explanation) => ({
      ...explanation,
      cases: explanation.cases.slice(0, CASES_KEPT),
      caseCount: explanation.cases.length,
    })),
    explanationCount: explanations.length,
    changeCounts: tally(changes, ({ change }) => change),
    timingCounts: tally(timings, (timing) => timing.result),
    ops: tallyOps(outcomes, changes),
  };
}

function tallyOps(outcomes: CaseResult[], changes: JobResult['changes']): OpTally[] {
  const ran = groupBy(outcomes, ({ name }) => opOf(name));
  const changed = groupBy(changes, ({ name }) => opOf(name));
  return [...new Set([...ran.keys(), ...changed.keys()])].sort().map((op) => ({
    op,
    outcomes: tally(ran.get(op) ?? [], ({ outcome }) => outcome),
    changes: tally(changed.get(op) ?? [], ({ change }) => change),
  }));
}

function tally<Item, Key extends string>(
  items: Item[],
  keyOf: (item: Item) => Key,
): Partial<Record<Key, number>> {
  const counts: Partial<Record<Key, number>> = {};
  for (const key of items.map(keyOf)) counts[key] = (counts[key] ?? 0) + 1;
  return counts;
}
