import { count } from '../../text-format.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { JobLearnings } from '../suite.ts';

/** What a reader should know about how the cases were found. */
export function notesOn({ head, end }: Ledger): string[] {
  const notes: string[] = [];
  if (head.program?.partialListing && end?.reason !== 'finished') {
    notes.push(
      'This backend names its whole-graph cases only as it runs them, so some may be missing.',
    );
  }
  if (end?.reason === 'no-device' && !end.lines.some((line) => line.includes('Vulkan0'))) {
    notes.push(
      'ggml uses a software device such as lavapipe only if `GGML_VK_VISIBLE_DEVICES` names it.',
    );
  }
  if (end?.reason === 'dead-device' && end.lines.length > 0) {
    notes.push(`The dead device's last words: ${end.lines.join(' / ')}`);
  }
  return notes;
}

export function notesOnBase(
  { head, base }: Ledger,
  unchecked: number,
  { workers }: Pick<JobLearnings, 'workers'>,
): string[] {
  const notes: string[] = [];
  if (workers !== null) {
    notes.push(`Both sides die under \`-j\`, in no one case. This device needs \`-j ${workers}\`.`);
  }
  if (unchecked > 0) {
    notes.push(`Base was not asked about ${count(unchecked, 'case')} that head does not support.`);
  }
  for (const [stage, { outcome, finding }] of base.incidents) {
    if (finding && !head.incidents.has(stage)) {
      notes.push(`Base ${outcome} outside any one case, and head did not. ${finding.summary}`);
    }
  }
  return notes;
}
