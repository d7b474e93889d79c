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
  /** Those that are to run. */
  due: number[];
  /** Those that `scope: affected` leaves out. */
  outside: number[];
}

/** These follow a number of cases in a report. */
export const UNAFFECTED = 'that the change does not affect';
export const UNSELECTED = 'outside the selection (`-o`, `-p`)';

export function selectedOf(catalogue: Catalogue, policy: CasePolicy): number[] {
  const isSelected = selectionMatcher(policy.selection);
  const matching = catalogue.ids().filter((id) => isSelected(catalogue.nameOf(id)));
  return namedAmong(matching, catalogue, policy);
}

/** `traced` are the cases that the two sides' traces show to be unaffected. */
export function scopeOf(
  catalogue: Catalogue,
  policy: CasePolicy,
  traced: ReadonlySet<number> = new Set(),
): CaseScope {
  const selected = selectedOf(catalogue, policy);
  const { wanted, skipped } = applySkips(selected, policy, (id) => catalogue.nameOf(id));
  const unaffected = policy.affected ? outsideOps(catalogue, policy.affected) : traced;
  const isOutside = (id: number): boolean => policy.scope === 'affected' && unaffected.has(id);
  return {
    selected,
    unselected: catalogue.names.length - selected.length,
    skipped,
    due: wanted.filter((id) => !isOutside(id)),
    outside: wanted.filter(isOutside),
  };
}

/** What a stored job with no traces left out. A pattern that fits no op stood for all. */
function outsideOps(catalogue: Catalogue, patterns: string[]): Set<number> {
  const matches = patterns.map((it) => catalogue.ops().filter((op) => new RegExp(it).test(op)));
  const ops = new Set(
    matches.some(({ length }) => length === 0) ? catalogue.ops() : matches.flat(),
  );
  return new Set(catalogue.ids().filter((id) => !ops.has(catalogue.opOf(id))));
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

/** The entries of `-o` that name nothing in any of these builds, which are likely typos. */
export function unmatchedEntries(catalogues: Catalogue[], { selection }: CasePolicy): string[] {
  return splitList(selection.ops ?? '').filter((entry) => {
    const matches = entryMatcher(entry);
    return !catalogues.some(
      (catalogue) => catalogue.idOf(entry) !== undefined || catalogue.names.some(matches),
    );
  });
}
