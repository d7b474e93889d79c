import type { Outcome } from '../../../cases/outcome.ts';
import { type JobResult, noOutcomes } from '../../../protocol/result.ts';
import { count, listed } from '../../../words.ts';
import type { EndEvidence } from '../evidence.ts';
import type { Ledger } from '../ledger.ts';
import { isSoftwareName } from '../output.ts';
import type { Scope } from '../scope.ts';

/** Why there can be no verdict of "pass". */
export interface Obstacle {
  reason: string;
  /** Another attempt, on another device if there is one, may do better. */
  labFault: boolean;
}

/** How much of what was asked for really ran on head. */
export interface Coverage extends Pick<JobResult, 'device' | 'counts' | 'leftOut'> {
  obstacle: Obstacle | null;
}

export function coverageOf(
  ledger: Ledger,
  scope: Scope,
  outcomeOf: (id: number) => Outcome,
): Coverage {
  const { head, end } = ledger;
  const counts = noOutcomes();
  for (const id of scope.selected) counts[outcomeOf(id)] += 1;

  const missing = [...scope.first, ...scope.later].filter((id) => outcomeOf(id) === 'not-run');
  const abandoned = missing.filter((id) => head.abandoned.has(id));
  const abandonedOps = [...new Set(abandoned.map((id) => head.catalogue.opOf(id)))];
  const unreached = missing.length - abandoned.length;
  const outside = scope.outside.filter((id) => outcomeOf(id) === 'not-run');
  const leftOut = [
    ...[...scope.skipped].map(([why, ids]) => ({
      cases: ids.length,
      reason: `on the skip list: ${why}`,
    })),
    { cases: outside.length, reason: 'of ops that the change does not affect' },
    {
      cases: abandoned.length,
      reason: `given up after many crashes or hangs${inOps(abandonedOps)}`,
    },
    {
      cases: unreached,
      reason: WHY_UNREACHED[end?.reason ?? 'finished'] ?? 'after the suite had to stop',
    },
  ].filter(({ cases }) => cases > 0);

  const gap = abandoned.length + (end?.reason === 'budget' ? 0 : unreached);
  return {
    device: head.program && {
      name: head.program.device,
      software: isSoftwareName(head.program.device) || head.program.backend === 'CPU',
    },
    counts,
    leftOut,
    obstacle: earlyEnd(end, ledger.base.program !== null) ?? shortfall(gap, counts, end),
  };
}

const WHY_UNREACHED: Partial<Record<EndEvidence['reason'], string>> = {
  finished: 'that the program never reported',
  budget: 'beyond the budget',
  'dead-device': 'after the device died',
};

function inOps(ops: string[]): string {
  return ops.length > 3 ? '' : ` in ${listed(ops)}`;
}

export function earlyEnd(end: EndEvidence | null, hasBase: boolean): Obstacle | null {
  if (!end) return { reason: 'The evidence stops before the end of the suite.', labFault: true };
  const program = hasBase || end.side === 'base' ? `The ${end.side} program` : 'The program';
  const said =
    end.lines.length > 0 ? ` It said: ${end.lines.map((line) => line.trim()).join(' / ')}` : '';
  switch (end.reason) {
    case 'finished':
    case 'budget':
      return null;
    case 'no-match': {
      const what = end.lines.length > 0 ? listed(end.lines, 'or') : 'the selection';
      return { reason: `No case matches ${what}.`, labFault: false };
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
    case 'dead-device':
      return {
        reason: 'The device stopped computing: no case passes on it any more.',
        labFault: true,
      };
  }
}

function shortfall(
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
