import { splitList } from '../../cases/case.ts';
import type { Catalogue } from '../../cases/catalogue.ts';
import { counterpartsAmong } from '../../cases/counterparts.ts';
import { entryMatcher, selectionMatcher } from '../../cases/selection.ts';
import { groupBy } from '../../group-by.ts';
import type { JobResult } from '../../protocol/result.ts';
import type { BasePolicy, CasePolicy } from '../policy.ts';
import { neighbourhood } from './trial-history.ts';

/** What a policy makes of a build's cases. */
export interface CaseScope {
  /** How many cases `-o` and `-p` leave out. */
  unselected: number;
  /** All that they choose. The rest of these fields divide them. */
  selected: number[];
  /** By the skip list's reason. */
  skipped: Map<string, number[]>;
  /** Those of the ops that the change affects. */
  first: number[];
  later: number[];
  /** Unaffected cases under `scope: affected`. */
  outside: number[];
}

/** These follow a number of cases in a report. */
export const UNAFFECTED = 'of ops that the change does not affect';
export const UNSELECTED = 'outside the selection (`-o`, `-p`)';

export function selectedOf(catalogue: Catalogue, policy: CasePolicy): number[] {
  const isSelected = selectionMatcher(policy.selection);
  const matching = catalogue.ids().filter((id) => isSelected(catalogue.nameOf(id)));
  return namedAmong(matching, catalogue, policy);
}

export function scopeOf(catalogue: Catalogue, policy: CasePolicy): CaseScope {
  const selected = selectedOf(catalogue, policy);
  const { wanted, skipped } = applySkips(selected, policy, (id) => catalogue.nameOf(id));
  const affected = opsAffectedBy(policy.affected, catalogue);
  const first = wanted.filter((id) => affected.has(catalogue.opOf(id)));
  const rest = wanted.filter((id) => !affected.has(catalogue.opOf(id)));
  const shared = { selected, unselected: catalogue.names.length - selected.length, skipped, first };
  return policy.scope === 'affected'
    ? { ...shared, later: [], outside: rest }
    : { ...shared, later: rest, outside: [] };
}

export function casesToRun({ first, later }: CaseScope): number[] {
  return [...first, ...later];
}

/** Takes out the cases that are on the skip list, and groups those by its reason. */
export function applySkips<Item>(
  cases: Item[],
  { skips }: BasePolicy,
  nameOf: (item: Item) => string,
): { wanted: Item[]; skipped: Map<string, Item[]> } {
  const rules = skips.map((skip) => ({ ...skip, matches: selectionMatcher(skip) }));
  const reasonFor = (item: Item) => rules.find(({ matches }) => matches(nameOf(item)))?.reason;
  const skipped: Map<string, Item[]> = groupBy(cases, (item) => reasonFor(item) ?? '');
  const wanted = skipped.get('') ?? [];
  skipped.delete('');
  return { wanted, skipped };
}

export function leftOutForSkips(skipped: Map<string, unknown[]>): JobResult['leftOut'] {
  return [...skipped].map(([why, ids]) => ({
    cases: ids.length,
    reason: `on the skip list: ${why}`,
  }));
}

function namedAmong(ids: number[], catalogue: Catalogue, policy: CasePolicy): number[] {
  if (policy.cases === null) return ids;
  const own = new Set(counterpartsAmong(policy.cases, catalogue.names).values());
  const named = ids.filter((id) => own.has(catalogue.nameOf(id)));
  if (!policy.neighbours) return named;
  return neighbourhood({ cases: ids, workers: 1, open: false }, named).cases;
}

export function opsAffectedBy(patterns: string[] | null, catalogue: Catalogue): Set<string> {
  const matches = patterns?.map((pattern) => opsMatching(pattern, catalogue));
  const isKnown = matches?.every((some) => some.length > 0);
  return new Set(isKnown ? matches?.flat() : catalogue.ops());
}

export function opsMatching(pattern: string, catalogue: Catalogue): string[] {
  return catalogue.ops().filter((op) => new RegExp(pattern).test(op));
}

/** The entries of `-o` that name nothing in any of these builds, which are likely typos. */
export function unmatchedEntries(catalogues: Catalogue[], { selection }: CasePolicy): string[] {
  return splitList(selection.ops ?? '').filter((entry) => {
    const matches = entryMatcher(entry);
    return !catalogues.some(
      (catalogue) => catalogue.idOf(entry) !== undefined || catalogue.names.some(matches),
    );
  });
}
