import type { Ledger } from '../../engine/ledger/ledger.ts';
import { type CaseScope, opsMatching } from '../../engine/ledger/scope.ts';
import type { OpsPolicy } from './policy.ts';

/** The cases that must have an outcome before a job can pass, whatever its budget. */
interface RequiredCases {
  /** Those whose names base does not have. */
  added: number[];
  /** The others that the change is known to affect. */
  affected: number[];
}

export function requiredCases(ledger: Ledger, policy: OpsPolicy, scope: CaseScope): RequiredCases {
  const { head, base } = ledger;
  const { catalogue } = head;
  const ops = new Set(policy.affected?.flatMap((pattern) => opsMatching(pattern, catalogue)));
  const isAdded = (id: number): boolean =>
    base.program !== null && base.catalogue.idOf(catalogue.nameOf(id)) === undefined;
  const isAffected = (id: number): boolean =>
    ops.has(catalogue.opOf(id)) || ledger.affected.has(id);
  const wanted = [...scope.first, ...scope.later, ...scope.outside];
  return {
    added: wanted.filter(isAdded),
    affected: wanted.filter((id) => !isAdded(id) && isAffected(id)),
  };
}
