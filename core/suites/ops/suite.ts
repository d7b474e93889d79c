import { selectionOf } from '../../cases/selection.ts';
import { CASE_EVIDENCE, type CaseEvidence } from '../../engine/evidence.ts';
import { sliceCount } from '../../engine/slicing.ts';
import type { Suite } from '../../engine/suite.ts';
import { CROSS_CHECK_EVIDENCE, type CrossCheckEvidence } from './cross-check/evidence.ts';
import { OPS_OPTIONS, type OpsPolicy, opsPolicySchema } from './policy.ts';
import { split } from './splitting.ts';

/** What a job is taken to last until a night has measured it. */
const GUESSED_SECONDS = { whole: 3600, selection: 300 };

/** Runs the cases of `test-backend-ops test`, each of which compares the GPU with the CPU. */
export const opsSuite = {
  name: 'ops' as const,
  title: 'Ops',
  caseNoun: 'test',
  kind: 'correctness',
  needsQuietHost: false,
  runsUnderTwin: true,
  givesEarlyVerdict: true,
  runsOnlyWhenNamed: false,
  coversEveryOp: true,

  options: OPS_OPTIONS,
  policySchema: opsPolicySchema,
  evidenceSchemas: [...CASE_EVIDENCE, ...CROSS_CHECK_EVIDENCE],

  policyOf: (settings, facts) => opsPolicySchema.parse({ ...facts, ...settings }),
  needs: ({ twin, validation }) => ({
    testProgram: true,
    layer: twin ? 'required' : 'optional',
    validationLayer: validation,
  }),
  loadLogic: () => import('./logic.ts'),
  accept: (policy) => ({ ...policy, allowLostSupport: true, allowWeakenedTests: true }),
  split,

  narrow: (policy, { cases, repeats, neighbours }) => ({
    // A death between cases may need any of them.
    ...(neighbours && cases.length === 0 && { cases: null }),
    selection: neighbours || cases.length === 0 ? policy.selection : selectionOf(cases),
    repeats,
    neighbours,
    scope: 'all',
    testsOnly: false,
    recheckOnBase: [],
    dispatchedLastNight: [],
    // The question is how these cases fare, not what became of the tests.
    testChange: undefined,
    allowWeakenedTests: true,
  }),

  atNight({ selection, budgetSeconds }, { sliceSeconds, lastSeconds }) {
    const guess = GUESSED_SECONDS[(selection.ops ?? selection.params) ? 'selection' : 'whole'];
    const seconds = Math.min(lastSeconds ?? guess, budgetSeconds ?? Number.POSITIVE_INFINITY);
    return {
      slices: sliceCount(seconds, sliceSeconds),
      scope: 'all',
      // The plain program is the authority, against which a night audits the harness.
      runner: 'plain',
      tellsEarly: false,
      isStrict: true,
      allowWeakenedTests: true,
    };
  },
} satisfies Suite<OpsPolicy, CaseEvidence | CrossCheckEvidence>;
