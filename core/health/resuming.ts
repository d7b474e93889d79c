import type { Fitness } from '../protocol/health.ts';

/** What resuming a device leads to, for the person who does it. */
export function describeResuming({ quarantine, strikes }: Fitness): string {
  if (!quarantine) return 'It takes tasks again, unless it fails its check.';
  const test =
    strikes.length > 0
      ? 'a check, and then a retrial of what it failed for each of its strikes'
      : 'a check, and a retrial of any earlier strike';
  return `It is tried at once, and stays quarantined until it passes ${test}.`;
}
