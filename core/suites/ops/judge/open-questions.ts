import type { Obstacle } from '../../../engine/judge/obstacles.ts';
import { someOps } from '../../../engine/judge/reasons.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { Scope } from '../../../engine/ledger/scope.ts';
import { count } from '../../../words.ts';
import type { OpsPolicy } from '../policy.ts';
import { requiredCases } from '../required.ts';

/** What no budget excuses. `unchecked` cases are unsupported on head, and unknown on base. */
export function openQuestion(
  ledger: Ledger,
  policy: OpsPolicy,
  scope: Scope,
  unchecked: number,
): Obstacle | null {
  const { catalogue, cases } = ledger.head;
  const neverRan = (ids: number[], which: string): string | null => {
    const unrun = ids.filter((id) => !cases.has(id));
    if (unrun.length === 0) return null;
    const ops = someOps([...new Set(unrun.map((id) => catalogue.opOf(id)))]);
    return `${count(unrun.length, 'case')} of ${ops} ${which} never ran. Raise the budget.`;
  };
  const { added, affected } = requiredCases(ledger, policy, scope);
  const reason =
    neverRan(added, 'that head adds') ??
    neverRan(affected, 'that the change affects') ??
    (unchecked > 0 && !policy.allowLostSupport
      ? `${count(unchecked, 'case')} may have lost support: head declines them, and base gave no answer.`
      : null);
  return reason ? { reason, labFault: false } : null;
}
