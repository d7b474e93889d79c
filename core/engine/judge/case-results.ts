import type { Outcome } from '../../cases/outcome.ts';
import type { FailureKind } from '../../diagnosis/finding.ts';
import type { CaseEvidence } from '../evidence.ts';
import { selectedOf } from '../ledger/scope.ts';
import type { CasePolicy } from '../policy.ts';
import { ledgerOf } from './job-ledgers.ts';
export interface CaseResult {
  name: string;
  outcome: Outcome;
  /** These three are given for a case that went wrong at least once. */
  kind?: FailureKind;
  failures?: number;
  runs?: number;
}

/** Every selected case with its outcome on head, which a result leaves out for its size. */
export function outcomesOfHead(evidence: CaseEvidence[], policy: CasePolicy): CaseResult[] {
  const { head } = ledgerOf(evidence);
  return selectedOf(head.catalogue, policy).map((id) => ({
    name: head.catalogue.nameOf(id),
    outcome: head.historyOf(id).outcome,
  }));
}
