import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import { groupBy } from '../../../group-by.ts';
import { type Explanation, explanationOf } from '../../../protocol/result.ts';
import { count, grouped } from '../../../text-format.ts';
import type { OpsPolicy } from '../policy.ts';
import { droppedCases } from './case-choice.ts';

/**
 * Removing fewer cases than these is normal upkeep, even if they are most of a selection or an op.
 */
const FEW = { ofSelection: 3, ofOp: 10 };

/**
 * Large removals from the tests. They count even if the backend is unchanged. Otherwise one change
 * could remove the cases and the next could break them.
 */
export function explainRemovals(ledger: Ledger, policy: OpsPolicy): Explanation[] {
  const { head, base } = ledger;
  const dropped = listsAll(ledger) ? droppedCases(ledger, policy) : [];
  if (dropped.length === 0) return [];
  const [before, after] = [base, head].map(
    ({ catalogue }) => scopeOf(catalogue, policy).due.length,
  );
  const isMostOfAll = isMost(dropped.length, before, after, FEW.ofSelection);
  const [onBase, onHead] = [base, head].map(({ catalogue }) => {
    const { due } = scopeOf(catalogue, { ...policy, selection: {}, cases: null, scope: 'all' });
    return groupBy(due, (id) => catalogue.opOf(id));
  });
  return [...groupBy(dropped, (id) => base.catalogue.opOf(id))].flatMap(([op, ids]) => {
    const [had = 0, has = 0] = [onBase, onHead].map((side) => side?.get(op)?.length);
    const isWhole = ids.length === had && has === 0;
    if (!isMostOfAll && !isWhole && !isMost(ids.length, had, has, FEW.ofOp)) return [];
    // Cases that base can't pass here have guarded nothing on this device.
    const outcomes = ids.map((id) => base.historyOf(id).outcome);
    if (!outcomes.includes('passed') && !outcomes.includes('not-run')) return [];
    const share = ids.length === had ? 'all' : `${grouped(ids.length)} of`;
    return explanationOf({
      change: 'weakened',
      title: `\`${op}\`: head removes ${share} its ${count(had, 'case')}`,
      cases: ids.map((id) => base.catalogue.nameOf(id)),
    });
  });
}

/** Cases that are replaced by as many others are no loss. */
function isMost(dropped: number, before = 0, after = 0, few = 0): boolean {
  return dropped >= few && dropped * 2 > before && after * 2 < before;
}

/** A program that names some cases only as it runs them must have got to its end. */
function listsAll({ head, base, end }: Ledger): boolean {
  return [head, base].every(
    ({ program, crowds }) =>
      program && (!program.partialListing || (end?.reason === 'finished' && crowds.size === 0)),
  );
}
