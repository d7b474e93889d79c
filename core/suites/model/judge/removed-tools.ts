import type { Scope } from '../../../engine/ledger/scope.ts';
import type { Explanation } from '../../../protocol/result.ts';
import { count } from '../../../words.ts';
import { type ModelCase, TOOLS } from '../cases.ts';
import type { ModelPolicy } from '../policy.ts';

/** The suite's checks are vklab's own. But head can lose some of them by taking their tool away. */
export function explainRemovedTools(
  { removedTools }: ModelPolicy,
  scope: Scope,
  cases: ModelCase[],
): Explanation[] {
  const wanted = scope.first.flatMap((id) => cases[id] ?? []);
  return removedTools.flatMap((tool) => {
    const lost = wanted.filter(({ check }) => TOOLS[check] === tool).map(({ name }) => name);
    if (lost.length === 0) return [];
    const title = `Head removes \`${tool}\`, and with it ${count(lost.length, 'case')}`;
    const unrun = { base: null, head: null, finding: null, cures: null, command: null };
    return { change: 'weakened', title, cases: lost, ...unrun };
  });
}
