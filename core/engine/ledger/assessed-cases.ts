import { isFailure } from '../../cases/outcome.ts';
import { groupBy } from '../../group-by.ts';
import type { CasePolicy } from '../policy.ts';
import { type Assessment, assess, isIntermittent } from './assessment.ts';
import { judgeByFamily, QUORUM, SMALL_FAMILY } from './failure-families.ts';
import type { Ledger } from './ledger.ts';
import type { TrialHistory } from './trial-history.ts';

/** One of head's cases, beside the same case on base. */
export interface AssessedCase extends Assessment {
  id: number;
  op: string;
  head: TrialHistory;
  base: TrialHistory | null;
}

/** The accepted chance of blaming a change for a case that is merely flaky. */
const ALPHA = 0.01;

/**
 * The false-alarm rate for each case. It is lowered for every case that is flaky on base. Each
 * counts twice, to allow for flaky cases that happened to pass on head and so were never rerun.
 */
export function alphaOf({ base }: Ledger): number {
  const flaky = [...base.cases.values()].filter(({ apart }) => isIntermittent(apart));
  return ALPHA / (1 + 2 * flaky.length);
}

/** Assesses these cases of head's, and leaves out those that there is nothing to say about. */
export function assessCases(
  ledger: Ledger,
  policy: CasePolicy,
  ids: Iterable<number>,
  alpha = alphaOf(ledger),
): AssessedCase[] {
  const counterparts = ledger.counterparts();
  const level = policy.isStrict ? alpha / 10 : alpha;
  const pairs: AssessedCase[] = [];
  for (const id of ids) {
    const counterpart = counterparts.get(id);
    const head = ledger.head.historyOf(id);
    const base = counterpart === undefined ? null : ledger.base.historyOf(counterpart);
    const { change, want } = assess(head, base, level, policy.isolated ? ['apart'] : undefined);
    if (!change && !want) continue;
    pairs.push({ id, op: ledger.head.catalogue.opOf(id), head, base, change, want });
  }
  if (pairs.length === 0) return pairs;
  const supported = supportedCounterparts(ledger);
  const inherited = policy.testsOnly ? inheritedCases(ledger) : null;
  return judgeByFamily(pairs, policy.isolated ? QUORUM : SMALL_FAMILY).map((pair) => {
    const isNewName =
      ledger.base.catalogue.idOf(ledger.head.catalogue.nameOf(pair.id)) === undefined;
    if (!isNewName) return pair;
    // A new parameter makes several cases of one. Support is lost only if none of them has it.
    if (pair.change === 'lost-support' && supported.has(counterparts.get(pair.id))) {
      return { ...pair, change: 'added' };
    }
    const isExposed = inherited && pair.change === 'regressed' && !inherited.has(pair.id);
    return isExposed ? { ...pair, change: 'exposed' } : pair;
  });
}

/** Head's cases that base has too. Where a new parameter makes several of one, that is the first. */
export function inheritedCases(ledger: Ledger): Set<number> {
  const variants = groupBy(ledger.counterparts(), ([, onBase]) => onBase);
  return new Set([...variants.values()].map(([[first]]) => first));
}

function supportedCounterparts(ledger: Ledger): Set<number | undefined> {
  const counterparts = ledger.counterparts();
  const supported = new Set<number | undefined>();
  for (const [id, { outcome }] of ledger.head.cases) {
    if (outcome === 'passed' || isFailure(outcome)) supported.add(counterparts.get(id));
  }
  return supported;
}

/** Those of base's cases that head has under no name. */
export function removedCases(ledger: Ledger, baseIds: number[]): number[] {
  const kept = new Set(ledger.counterparts().values());
  return baseIds.filter((id) => !kept.has(id));
}
