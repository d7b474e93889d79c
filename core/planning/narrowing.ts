import { opOf } from '../cases/case.ts';
import type { JobSpec } from '../protocol/job.ts';
import { modelRows } from '../suites/timing/models.ts';
import { RUN_ALPHA } from '../suites/timing/policy.ts';

export interface Narrowing {
  names: string[];
  repeats: number;
  /** The trouble shows only among other cases. */
  neighbours: boolean;
  seed: number;
}

/** A job's spec for some of its cases. It keeps the recipe, so that all bundles are shared. */
export function narrowed(model: JobSpec, order: Narrowing): JobSpec {
  const { neighbours, repeats, seed } = order;
  const cases = order.names.filter((name) => name !== '');
  const whole = { cases, affected: null, budgetSeconds: null, slices: 1, slice: null };
  if (model.suite === 'timing') {
    const rows = new Set(modelRows(model.policy.models, model.policy.matrix).map((it) => it.name));
    const opCases = cases.filter((name) => !rows.has(name));
    const own = { ops: opCases.length > 0, selection: opsOf(opCases), alpha: RUN_ALPHA, seed };
    return { ...model, policy: { ...model.policy, ...whole, ...own, rotation: null } };
  }
  if (model.suite === 'model') {
    const own = { selection: opsOf(cases), repeats, recheckOnBase: [], removedTools: [] };
    return { ...model, policy: { ...model.policy, ...whole, ...own } };
  }
  const selection = neighbours || cases.length === 0 ? model.policy.selection : opsOf(cases);
  const own = { selection, repeats, neighbours, testsOnly: false, dispatchedLastNight: [] };
  // The question is how these cases fare, not what became of the tests.
  const unreviewed = { testChange: undefined, allowWeakenedTests: true };
  // A death between cases may need any of them.
  const extent = neighbours && cases.length === 0 ? { ...whole, cases: null } : whole;
  return {
    ...model,
    policy: { ...model.policy, ...extent, ...own, ...unreviewed, scope: 'all', recheckOnBase: [] },
  };
}

function opsOf(cases: string[]): JobSpec['policy']['selection'] {
  return cases.length === 0 ? {} : { ops: [...new Set(cases.map(opOf))].join() };
}
