import { isFailure } from '../cases/outcome.ts';
import { isCaseEvidence } from '../engine/evidence.ts';
import { settingOf } from '../engine/judge/explanations.ts';
import { ledgerOf } from '../engine/judge/job-ledgers.ts';
import { recordOf } from '../engine/ledger/trial-history.ts';
import { type CaseState, stateOf } from '../protocol/case-states.ts';
import type { Evidence } from '../suites/schemas.ts';

/** What one night saw of head's cases. */
export interface ObservedCases {
  states: Map<string, CaseState>;
  /** A case that is not among them does not exist. */
  complete: boolean;
}

/** Null when the device computed no case, so that the night says nothing of any. */
export function observedCasesOf(evidence: Evidence[]): ObservedCases | null {
  const { head } = ledgerOf(evidence.filter(isCaseEvidence));
  const histories = [...head.cases.values()];
  if (!histories.some(({ outcome }) => outcome === 'passed' || isFailure(outcome))) return null;
  const states = new Map<string, CaseState>();
  for (const [id, name] of head.catalogue.names.entries()) {
    const history = head.historyOf(id);
    states.set(name, stateOf(recordOf(history, settingOf(history))));
  }
  return { states, complete: head.program?.partialListing === false };
}
