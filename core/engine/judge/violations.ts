import { ruleOf } from '../../layer/validation.ts';
import type { Explanation } from '../../protocol/result.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { failureOf } from '../process/execution.ts';

/**
 * The rules of Vulkan that head breaks before any case. Put down to the first case, one that base
 * breaks too would fail every case that is rerun, on both sides, and so hide all else.
 */
export function explainStartViolations({ head, base }: Ledger): Explanation[] {
  const known = new Set(base.program?.violations?.map(ruleOf));
  const errors = (base.program && head.program?.violations) ?? [];
  return errors.map((error) => ({
    change: known.has(ruleOf(error)) ? 'pre-existing' : 'regressed',
    title: `The program breaks \`${ruleOf(error)}\` as it starts`,
    cases: [],
    base: null,
    head: null,
    finding: failureOf([error]).finding,
    cures: null,
    command: null,
  }));
}
