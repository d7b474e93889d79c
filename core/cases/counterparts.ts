import { groupBy } from '../groups.ts';
import { opOf, parseCase } from './case.ts';

interface Named {
  name: string;
  params: Map<string, string>;
}

/**
 * Finds base's name for each of head's cases. Adding or dropping a parameter renames all the cases
 * of a test, so those are matched on the parameters that both sides have. Several of head's may
 * then share one of base's.
 */
export function findCounterparts(head: string[], base: string[]): Map<string, string> {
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
    for (const before of byShape(gone.get(op) ?? [])) {
      for (const after of byShape(names)) matchRenamed(after, before, counterparts);
    }
  }
  return counterparts;
}

/** A build's own name for each of these cases that it has. */
export function counterpartsAmong(cases: string[], build: string[]): Map<string, string> {
  const ops = new Set(cases.map(opOf));
  return findCounterparts(
    cases,
    build.filter((name) => ops.has(opOf(name))),
  );
}

/** One op can have several tests, each with its own list of parameters. */
function byShape(names: string[]): [Named, ...Named[]][] {
  const cases = names.map((name) => ({ name, params: parseCase(name).params }));
  return [...groupBy(cases, ({ params }) => [...params.keys()].join()).values()];
}

function matchRenamed(
  after: [Named, ...Named[]],
  before: [Named, ...Named[]],
  counterparts: Map<string, string>,
): void {
  const newKeys = after[0].params;
  const oldKeys = before[0].params;
  const shared = [...newKeys.keys()].filter((key) => oldKeys.has(key));
  // With most of their parameters different, these are two tests and not one renamed.
  if (shared.length * 2 <= Math.min(newKeys.size, oldKeys.size)) return;
  const identity = ({ params }: Named): string => shared.map((key) => params.get(key)).join('\n');
  const candidates = groupBy(before, identity);
  for (const renamed of after) {
    const match = candidates.get(identity(renamed))?.[0];
    if (match && !counterparts.has(renamed.name)) counterparts.set(renamed.name, match.name);
  }
}
