import { groupBy } from '../group-by.ts';
import { opOf } from './case.ts';
import {
  matchTables,
  type ParameterTable,
  pairedCount,
  sharesMostKeys,
  tablesOf,
} from './renamed-parameters.ts';

/** Each of one side's tests, or ops, is tried against each of the other's: no more pairs than this. */
const MAX_PAIRS = 1024;

/** Two unrelated ops may well have fewer cases than this in common. */
const MIN_OP_CASES = 3;

/**
 * Finds base's name for each of head's cases, given all the cases of both. A case keeps its identity
 * when parameters are added, dropped, renamed or reordered, and when its op is renamed. Several of
 * head's may then share one of base's.
 */
export function findCounterparts(head: string[], base: string[]): Map<string, string> {
  return new Map([...withinOps(head, base), ...acrossOps(head, base)]);
}

/** A build's own name for each of these cases that it has. A few cases can't show a renamed op. */
export function counterpartsAmong(cases: string[], build: string[]): Map<string, string> {
  const ops = new Set(cases.map(opOf));
  return withinOps(
    cases,
    build.filter((name) => ops.has(opOf(name))),
  );
}

function withinOps(head: string[], base: string[]): Map<string, string> {
  const onBase = new Set(base);
  const onHead = new Set(head);
  const counterparts = new Map(head.filter((name) => onBase.has(name)).map((name) => [name, name]));
  const gone = groupBy(
    base.filter((name) => !onHead.has(name)),
    opOf,
  );
  const fresh = groupBy(
    head.filter((name) => !onBase.has(name)),
    opOf,
  );
  for (const [op, names] of fresh) {
    const tests = pairsOf(tablesOf(names), tablesOf(gone.get(op) ?? []));
    for (const [name, former] of matchTests(tests)) counterparts.set(name, former);
  }
  return counterparts;
}

/** Where a case fits several of base's tests, the one with the most parameters in common wins. */
function matchTests(tests: [ParameterTable, ParameterTable][]): Map<string, string> {
  const matches = tests.map(([head, base]) => matchTables(head, base));
  matches.sort((a, b) => b.columns - a.columns);
  return new Map(matches.toReversed().flatMap(({ names }) => [...names]));
}

/** An op was renamed if it is gone, and one new op has most of its cases and few others. */
function acrossOps(head: string[], base: string[]): [string, string][] {
  const [onHead, onBase] = [groupBy(head, opOf), groupBy(base, opOf)];
  const onlyIn = (own: Map<string, string[]>, other: Map<string, string[]>) =>
    [...own]
      .filter(([op]) => !other.has(op))
      .map(([op, names]) => ({ op, size: new Set(names).size, tables: tablesOf(names) }));
  const renames = pairsOf(onlyIn(onHead, onBase), onlyIn(onBase, onHead)).flatMap(([now, was]) => {
    const tests = pairsOf(now.tables, was.tables).filter((pair) => sharesMostKeys(...pair));
    const names = matchTests(tests);
    const isMost = pairedCount(names) * 2 > was.size && names.size * 2 > now.size;
    return isMost ? [{ now: now.op, was: was.op, names }] : [];
  });
  // Many ops have the same parameters. Between those, only a part of the name can decide.
  const alike = renames.filter(({ now, was }) => hasWords(now, was) || hasWords(was, now));
  const telling = unrivalled(renames).filter(({ names }) => names.size >= MIN_OP_CASES);
  return [...telling, ...unrivalled(alike)].flatMap(({ names }) => [...names]);
}

const hasWords = (op: string, part: string): boolean => `_${op}_`.includes(`_${part}_`);

function unrivalled<Rename extends { now: string; was: string }>(renames: Rename[]): Rename[] {
  return renames.filter((own) =>
    renames.every((other) => other === own || (other.now !== own.now && other.was !== own.was)),
  );
}

function pairsOf<Item>(head: Item[], base: Item[]): [Item, Item][] {
  if (head.length * base.length > MAX_PAIRS) return [];
  return head.flatMap((after) => base.map((before): [Item, Item] => [after, before]));
}
