import type { JobResult } from '../../protocol/result.ts';
import { count, listed } from '../../text-format.ts';
import type { EndEvidence } from '../evidence.ts';
import type { SideLedger } from '../ledger/ledger.ts';

/** Why there can be no verdict of "pass". */
export interface Obstacle {
  reason: string;
  /** Another attempt, on another device if there is one, may do better. */
  labFault: boolean;
}

function quoted(lines: string[]): string {
  return lines.length > 0 ? ` It said: ${lines.map((line) => line.trim()).join(' / ')}` : '';
}

export function earlyEnd(end: EndEvidence | null, hasBase: boolean): Obstacle | null {
  if (!end) return { reason: 'The evidence stops before the end of the suite.', labFault: true };
  const program = hasBase || end.side === 'base' ? `The ${end.side} program` : 'The program';
  const said = quoted(end.lines);
  switch (end.reason) {
    case 'finished':
    case 'budget':
      return null;
    case 'no-match': {
      const what = end.lines.length > 0 ? listed(end.lines, 'or') : 'the selection';
      return { reason: `No case matches ${what}. ${end.advice ?? ''}`.trimEnd(), labFault: false };
    }
    case 'nonsense':
      return {
        reason: `${program} does not answer as test-backend-ops does.${said}`,
        labFault: true,
      };
    case 'no-start':
      return { reason: `${program} dies each time it starts, before any case.`, labFault: true };
    case 'no-device':
      return { reason: `${program} found no GPU, so no case ran.${said}`, labFault: true };
    case 'wrong-device':
      return {
        reason: `${program} ran on the wrong device. ${end.lines.join(' ')}`,
        labFault: true,
      };
    case 'stalled': {
      const cases = end.lines.map((name) => ` \`${name}\``).join(',');
      const reason = `The budget ended in a long silence, which may be a hang. Next in line:${cases}.`;
      return { reason, labFault: false };
    }
    case 'stopped':
      return { reason: 'It was stopped before the end of the suite.', labFault: false };
    case 'unreadable': {
      const [clause, ...lines] = end.lines;
      const reason = `${program}'s output can't be read in full: ${clause}.${quoted(lines)}`;
      return { reason, labFault: false };
    }
    case 'dead-device':
      return {
        reason: 'The device stopped computing: no case passes on it any more.',
        labFault: true,
      };
  }
}

export function missingOutcomes(
  gap: number,
  counts: JobResult['counts'],
  end: EndEvidence | null,
): Obstacle | null {
  if (gap > 0) return { reason: `${count(gap, 'case')} never got an outcome.`, labFault: false };
  if (counts.passed + counts.failed > 0) return null;
  let why = 'none of the selected cases is both supported and in scope';
  if (counts.crashed + counts.hung > 0) why = 'every case that it started crashed or hung';
  else if (end?.reason === 'budget') why = 'the budget ended first';
  return { reason: `The device computed no case: ${why}.`, labFault: false };
}

/** When the program dies in a case that it does not list, the unlisted cases after it never run. */
export function unlistedCases({ crowds }: SideLedger): Obstacle | null {
  if (!crowds.get('crowd')?.open) return null;
  const reason = 'The program dies in a case that it does not list, so any after that never ran.';
  return { reason, labFault: false };
}

export function mismatchedSlices(slices: number): Obstacle | null {
  if (slices === 0) return null;
  const reason = `In ${count(slices, 'slice')} the program did not list the same cases as in the first.`;
  return { reason, labFault: false };
}
