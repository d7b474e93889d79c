import { opOf } from '../../../cases/case.ts';
import { selectionMatcher } from '../../../cases/selection.ts';
import { inheritedCases } from '../../../engine/ledger/assessed-cases.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import { inSlice } from '../../../engine/slicing.ts';
import type { SideName } from '../../../protocol/job.ts';
import type { OpsPolicy } from '../policy.ts';

/** The job's own cases get this share of its budget, where a cross-check is to follow. */
const OWN_SHARE = 0.7;

export function beforeCrossCheck(policy: OpsPolicy): OpsPolicy {
  const { budgetSeconds, testChange } = policy;
  if (budgetSeconds === null || !testChange?.withBackend) return policy;
  return { ...policy, budgetSeconds: budgetSeconds * OWN_SHARE };
}

/** Base's cases that head has under no name, or only under one that the config skips. */
export function droppedCases(ledger: Ledger, policy: OpsPolicy): number[] {
  const { head, base } = ledger;
  if (head.catalogue.names === base.catalogue.names) return [];
  const skips = policy.skips.filter(({ byLab }) => !byLab).map(selectionMatcher);
  const kept = new Set<number>();
  for (const [id, onBase] of ledger.counterparts()) {
    if (!skips.some((matches) => matches(head.catalogue.nameOf(id)))) kept.add(onBase);
  }
  return scopeOf(base.catalogue, policy).due.filter((id) => !kept.has(id));
}

/** The cases to run of that side's tests, by their numbers there. */
export function casesToCrossCheck(ledger: Ledger, policy: OpsPolicy, tests: SideName): number[] {
  if (tests === 'head') {
    const inherited = inheritedCases(ledger);
    return ledger.head.casesThat('passed').filter((id) => !inherited.has(id));
  }
  const dropped = inSlice(ledger.base.catalogue, droppedCases(ledger, policy), policy);
  return [...dropped, ...keptCases(ledger, policy).affected];
}

/**
 * Base's cases that head's own tests pass, perhaps only because they ask for less. No listing
 * shows that, so each runs again unless the change to the backend can't reach it.
 */
export function keptCases(
  ledger: Ledger,
  { testChange }: OpsPolicy,
): { affected: number[]; unaffected: number[] } {
  if (!testChange || testChange.onlyAddsCases) return { affected: [], unaffected: [] };
  const isAffected = (id: number): boolean =>
    !knowsAffected(ledger, testChange) || ledger.affected.has(id);
  const passed = ledger.head.casesThat('passed');
  return {
    affected: ledger.translate(passed.filter(isAffected), 'base'),
    unaffected: ledger.translate(
      passed.filter((id) => !isAffected(id)),
      'base',
    ),
  };
}

/** Whether the traces tell which cases the change to the backend can reach. */
export function knowsAffected({ traces }: Ledger, testChange: OpsPolicy['testChange']): boolean {
  return traces.length > 0 && testChange?.showsInTraces === true;
}

/** The policy of the small suite that runs these cases, and no others. */
export function crossCheckPolicy(policy: OpsPolicy, cases: string[]): OpsPolicy {
  return {
    ...policy,
    selection: { ops: [...new Set(cases.map(opOf))].join() },
    cases,
    neighbours: false,
    repeats: 1,
    scope: 'all',
    testsOnly: false,
    testChange: undefined,
    recheckOnBase: [],
    tellsEarly: undefined,
    slices: 1,
    slice: null,
  };
}
