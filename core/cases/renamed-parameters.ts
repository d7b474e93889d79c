import { sum } from 'simple-statistics';
import { groupBy } from '../group-by.ts';
import { parseCase } from './case.ts';

/** The cases of one test, which all have the same parameters. One op can have several tests. */
export interface ParameterTable {
  keys: string[];
  rows: { name: string; values: string[] }[];
}

/** The place of one parameter in head's table, and in base's. */
type ColumnPair = [head: number, base: number];

interface TableMatch {
  /** Base's name by head's. */
  names: Map<string, string>;
  /** How many parameters were compared. */
  columns: number;
}

export function tablesOf(names: string[]): ParameterTable[] {
  const cases = names.map((name) => ({ name, params: parseCase(name).params }));
  return [...groupBy(cases, ({ params }) => [...params.keys()].join()).values()].map((group) => ({
    keys: [...group[0].params.keys()],
    rows: group.map(({ name, params }) => ({ name, values: [...params.values()].map(plainValue) })),
  }));
}

/** `2.000000` and `2` are one value. */
function plainValue(value: string): string {
  return /^-?\d+\.\d+$/.test(value) ? String(Number(value)) : value;
}

/** Tries each way in which the parameters may correspond, and takes the one that pairs most cases. */
export function matchTables(head: ParameterTable, base: ParameterTable): TableMatch {
  let best: TableMatch = { names: new Map(), columns: 0 };
  for (const columns of alignments(head, base)) {
    const names = matchRows(head, base, columns);
    const isBetter = pairedCount(names) > pairedCount(best.names);
    if (isBetter && isOneTest(head, base, columns, names))
      best = { names, columns: columns.length };
  }
  return best;
}

/** How many of base's cases have a name on head. */
export function pairedCount(names: Map<string, string>): number {
  return new Set(names.values()).size;
}

export function sharesMostKeys(head: ParameterTable, base: ParameterTable): boolean {
  const shared = head.keys.filter((key) => base.keys.includes(key));
  return shared.length * 2 > Math.min(head.keys.length, base.keys.length);
}

/** With most of their parameters named differently, only their values can show two tests to be one. */
function isOneTest(
  head: ParameterTable,
  base: ParameterTable,
  columns: ColumnPair[],
  names: Map<string, string>,
): boolean {
  if (sharesMostKeys(head, base)) return true;
  return (
    columns.length * 2 > Math.max(head.keys.length, base.keys.length) &&
    pairedCount(names) * 2 > Math.min(head.rows.length, base.rows.length)
  );
}

/** The likeliest comes first, and wins a tie. */
function alignments(head: ParameterTable, base: ParameterTable): ColumnPair[][] {
  const byName = head.keys.flatMap((key, at): ColumnPair[] =>
    base.keys.includes(key) ? [[at, base.keys.indexOf(key)]] : [],
  );
  const onlyIn = (own: ParameterTable, other: ParameterTable): number[] =>
    own.keys.flatMap((key, at) => (other.keys.includes(key) ? [] : at));
  const [fresh, gone] = [onlyIn(head, base), onlyIn(base, head)];
  if (fresh.length === 0 || gone.length === 0) return [byName];
  return [
    ...inOrder(fresh, gone).map((renamed) => [...byName, ...renamed]),
    [...byName, ...byValues(head, fresh, base, gone)],
    // One parameter may have taken another's old name.
    ...inOrder([...head.keys.keys()], [...base.keys.keys()]),
    byName,
  ];
}

function inOrder(head: number[], base: number[]): ColumnPair[][] {
  if (head.length !== base.length) return [];
  return [head.map((at, nth): ColumnPair => [at, base[nth] ?? at])];
}

/** Pairs the parameters whose values are spread most alike, and of equals the nearest. */
function byValues(
  head: ParameterTable,
  fresh: number[],
  base: ParameterTable,
  gone: number[],
): ColumnPair[] {
  const before = gone.map((at) => ({ at, shares: sharesOfValues(base, at) }));
  const candidates = fresh.flatMap((at) => {
    const shares = [...sharesOfValues(head, at)];
    return before.map((old) => ({
      pair: [at, old.at] satisfies ColumnPair,
      overlap: sum(shares.map(([value, share]) => Math.min(share, old.shares.get(value) ?? 0))),
      distance: Math.abs(at - old.at),
    }));
  });
  candidates.sort((a, b) => b.overlap - a.overlap || a.distance - b.distance);
  const pairs: ColumnPair[] = [];
  for (const { pair, overlap } of candidates) {
    const isTaken = pairs.some(([at, old]) => at === pair[0] || old === pair[1]);
    if (overlap > 0 && !isTaken) pairs.push(pair);
  }
  return pairs;
}

function sharesOfValues({ rows }: ParameterTable, column: number): Map<string | undefined, number> {
  const groups = groupBy(rows, ({ values }) => values[column]);
  return new Map([...groups].map(([value, { length }]) => [value, length / rows.length]));
}

function matchRows(
  head: ParameterTable,
  base: ParameterTable,
  columns: ColumnPair[],
): Map<string, string> {
  const identity = (values: string[], side: 0 | 1): string =>
    columns.map((pair) => values[pair[side]]).join('\n');
  const candidates = groupBy(base.rows, ({ values }) => identity(values, 1));
  const names = new Map<string, string>();
  for (const { name, values } of head.rows) {
    const match = candidates.get(identity(values, 0))?.[0];
    if (match) names.set(name, match.name);
  }
  return names;
}
