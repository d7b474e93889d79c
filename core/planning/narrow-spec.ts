import type { Narrowing, SuiteSpec } from '../engine/suite.ts';
import { suiteNamed } from '../suites/registry.ts';

/** A job's spec for some of its cases. It keeps the recipe, so that all bundles are shared. */
export function narrowed<Spec extends SuiteSpec>(spec: Spec, narrowing: Narrowing): Spec {
  const cases = narrowing.cases.filter((name) => name !== '');
  const whole = { cases, affected: undefined, budgetSeconds: null, slices: 1, slice: null };
  const own = suiteNamed(spec.suite).narrow(spec.policy, { ...narrowing, cases });
  // It may be given other sides.
  return { ...spec, policy: { ...spec.policy, ...whole, shadersOnly: false, ...own } };
}
