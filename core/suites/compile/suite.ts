import { selectionOf } from '../../cases/selection.ts';
import type { Suite } from '../../engine/suite.ts';
import { COMPILE_EVIDENCE, type CompileEvidence } from './evidence.ts';
import { COMPILE_OPTIONS, type CompilePolicy, compilePolicySchema } from './policy.ts';

/** Traces the test program's cases, checks them against the device's limits, and compiles them. */
export const compileSuite = {
  name: 'compile' as const,
  title: 'Compile',
  caseNoun: 'test',
  kind: 'correctness',
  needsQuietHost: false,
  runsUnderTwin: true,
  givesEarlyVerdict: false,
  runsOnlyWhenNamed: true,
  coversEveryOp: false,
  executesNothing: true,

  options: COMPILE_OPTIONS,
  policySchema: compilePolicySchema,
  evidenceSchemas: COMPILE_EVIDENCE,

  policyOf: (settings, { twin, shadersOnly }) =>
    compilePolicySchema.parse({ ...settings, twin, shadersOnly }),
  // The harness is built with the layer.
  needs: () => ({ testProgram: true, layer: 'required' }),
  loadLogic: () => import('./logic.ts'),
  accept: (policy) => ({ ...policy, allowLostSupport: true, failOn: [] }),
  // These two ask how a case fares, and its pipelines may have been broken before base or by a
  // new driver.
  narrow: ({ selection }, { cases }) => ({
    ...(cases.length > 0 ? { selection: selectionOf(cases) } : { selection, cases: null }),
    allPipelines: cases.length > 0,
  }),
  atNight: (policy) => ({ ...policy, allPipelines: true }),
} satisfies Suite<CompilePolicy, CompileEvidence>;
