import type { OpsEvidence } from '../evidence.ts';
import { Ledger } from '../ledger.ts';

/** Adds up the evidence that can be trusted. */
export function ledgerOf(evidence: OpsEvidence[]): Ledger {
  const died = evidence.some((item) => item.type === 'end' && item.reason === 'dead-device');
  const ledger = new Ledger();
  for (const item of died ? whileAlive(evidence) : evidence) ledger.add(item);
  return ledger;
}

/** The first failure after the last pass may have killed the device. Later ones only show it dead. */
function whileAlive(evidence: OpsEvidence[]): OpsEvidence[] {
  const lastPass = evidence.findLastIndex((item) => item.type === 'trials' && item.passed !== '');
  const death = evidence.findIndex((item, index) => index > lastPass && showsFailure(item));
  return evidence.filter((item, index) => index <= death || death < 0 || !showsFailure(item));
}

function showsFailure(item: OpsEvidence): boolean {
  return item.type === 'incident' || (item.type === 'trials' && item.failures.length > 0);
}
