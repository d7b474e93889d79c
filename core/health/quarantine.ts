import type { FailureKind } from '../diagnosis/finding.ts';
import type { Fitness } from '../protocol/health.ts';
import type { Evidence } from '../suites/schemas.ts';

export const STRIKES_TO_QUARANTINE = 3;

/** A strike counts for this long. */
export const STRIKE_DAYS = 7;

const LOSSES: FailureKind[] = ['device-lost', 'gpu-hang'];

/** Whether the device was lost, hung or went missing. It may still be broken afterwards. */
export function showsLostDevice(item: Evidence): boolean {
  switch (item.type) {
    case 'end':
      return ['dead-device', 'no-device', 'wrong-device'].includes(item.reason);
    case 'trials':
      return item.failures.some(({ finding }) => LOSSES.includes(finding.kind));
    case 'incident':
      return item.failure !== null && LOSSES.includes(item.failure.finding.kind);
    default:
      return false;
  }
}

/**
 * One change can upset a device in many tasks, so its strikes count as one. The last device of a
 * class stays, since without it nothing would be tested at all.
 */
export function deservesQuarantine(strikes: { tree: string }[], fitPeers: number): boolean {
  return fitPeers > 0 && new Set(strikes.map(({ tree }) => tree)).size >= STRIKES_TO_QUARANTINE;
}

/** What resuming a device leads to, for the person who does it. */
export function describeResuming({ quarantine, strikes }: Fitness): string {
  if (!quarantine) return 'It takes tasks again, unless it fails its check.';
  const test =
    strikes.length > 0
      ? 'a check, and then a retrial of what it failed for each of its strikes'
      : 'a check';
  return `It is tried at once, and stays quarantined until it passes ${test}.`;
}
