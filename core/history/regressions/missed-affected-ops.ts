import { opOf } from '../../cases/case.ts';
import type { Blame } from '../../protocol/blame.ts';
import { listed } from '../../text-format.ts';

/**
 * The ops of these cases that `scope: affected` leaves out for the commit which broke them. Each is
 * a gap in the selection by traces, through which the same change would pass as a pull request.
 */
export function opsOutsideScope(blame: Blame, cases: string[]): string[] {
  if (blame.kind !== 'commit' || !blame.affected) return [];
  const affected = new Set(blame.affected);
  const ops = new Set(cases.filter((name) => name !== '').map(opOf));
  return [...ops].filter((op) => !affected.has(op)).sort();
}

/** Backticks mark names. */
export function describeScopeGap(ops: string[]): string {
  return `\`scope: affected\` would have missed ${listed(ops.map((op) => `\`${op}\``))}`;
}
