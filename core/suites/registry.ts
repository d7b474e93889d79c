import type { CasePolicy } from '../engine/policy.ts';
import type { Suite, SuiteNeeds, SuiteSpec } from '../engine/suite.ts';
import { DEFAULT_SUITE } from '../protocol/job.ts';
import { compileSuite } from './compile/suite.ts';
import { fuzzSuite } from './fuzz/suite.ts';
import { modelSuite } from './model/suite.ts';
import { opsSuite } from './ops/suite.ts';
import { timingSuite } from './timing/suite.ts';

/** The only list of suites, in the order in which a target runs them. */
const REGISTRY = [opsSuite, timingSuite, modelSuite, fuzzSuite, compileSuite] as const;

export type RegisteredSuite = (typeof REGISTRY)[number];
export type SuiteName = RegisteredSuite['name'];

export const SUITES: readonly (Suite & { name: SuiteName })[] = REGISTRY;
export const SUITE_NAMES = SUITES.map(({ name }) => name);

/** What a target runs unless it names its suites. */
export const DEFAULT_SUITES: SuiteName[] = [opsSuite.name, fuzzSuite.name];

/** Every name that gets here has passed a schema that lists the suites. */
export function suiteNamed(name: string): (typeof SUITES)[number] {
  const suite = SUITES.find((each) => each.name === name);
  if (!suite) throw new TypeError(`There is no suite "${name}".`);
  return suite;
}

export function namesOfSuitesThat(fits: (suite: Suite) => boolean): SuiteName[] {
  return SUITES.filter(fits).map(({ name }) => name);
}

/** Those whose results `vklab repro` takes. A compile-only device is not one that it can choose. */
export const REPEATABLE_SUITES: string[] = namesOfSuitesThat((suite) => !suite.executesNothing);

export function bySuite<Value>(make: (suite: Suite) => Value): Record<SuiteName, Value> {
  const entries = SUITES.map((suite) => [suite.name, make(suite)]);
  return Object.fromEntries(entries);
}

/** The suite that checks a case of this name for correctness. */
export function suiteOfCase(name: string): SuiteName {
  return SUITES.find(({ ownCases }) => ownCases?.isNamedBy(name))?.name ?? DEFAULT_SUITE;
}

/** Whether a job's cases pass or fail, and are not measured. */
export function checksCases<Spec extends SuiteSpec>(
  spec: Spec,
): spec is Spec & SuiteSpec<CasePolicy> {
  return suiteNamed(spec.suite).kind === 'correctness';
}

export function needsOf({ suite, policy }: SuiteSpec): SuiteNeeds {
  return suiteNamed(suite).needs(policy);
}

export function withPolicy<Spec extends SuiteSpec>(
  spec: Spec,
  changes: Partial<Spec['policy']>,
): Spec {
  return { ...spec, policy: { ...spec.policy, ...changes } };
}
