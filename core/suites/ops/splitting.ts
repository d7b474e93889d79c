import { sum } from 'simple-statistics';
import { Catalogue } from '../../cases/catalogue.ts';
import { type Durations, opOfBlock } from '../../engine/durations.ts';
import { scopeOf } from '../../engine/ledger/scope.ts';
import { MAX_SLICES } from '../../engine/slicing.ts';
import type { SplitCapacity } from '../../engine/suite.ts';
import type { OpsPolicy } from './policy.ts';

/** A shorter slice would spend too much of its time on fetching bundles and listing cases. */
const MIN_SLICE_SECONDS = 20;

/** Slices share the budget, and each must keep enough of it to confirm a hang on both sides. */
const MIN_SLICE_HANGS = 10;

/** Cuts a long job into a slice for each idle device. A night's keeps at least those that it has. */
export function split(
  policy: OpsPolicy,
  { durations, idleDevices }: SplitCapacity,
): Partial<OpsPolicy> {
  const seconds = expectedSeconds(policy, durations);
  const most = Math.min(
    idleDevices,
    MAX_SLICES,
    seconds / MIN_SLICE_SECONDS,
    (policy.budgetSeconds ?? Infinity) / (MIN_SLICE_HANGS * policy.hangTimeoutSeconds),
  );
  const slices = Math.max(policy.slices, Math.floor(most));
  return slices === 1 ? {} : { slices, ...(seconds > 0 && { durations }) };
}

/** Only whole ops count: without a listing nobody knows what a pattern or a trace selects. */
function expectedSeconds(policy: OpsPolicy, durations: Durations): number {
  const isNarrow = policy.scope === 'affected' && policy.wideningReason === null;
  if (isNarrow || policy.selection.params !== undefined) return 0;
  const ops = new Catalogue();
  ops.append(new Set(Object.keys(durations).map((key) => `${opOfBlock(key)}()`)));
  const inScope = new Set(scopeOf(ops, policy).due.map((id) => ops.opOf(id)));
  const blocks = Object.entries(durations).filter(([key]) => inScope.has(opOfBlock(key)));
  return policy.repeats * sum(blocks.map(([, seconds]) => seconds));
}
