import { splitList } from '../../cases/case.ts';
import { isCaseName } from '../../cases/selection.ts';
import type { Suite } from '../../engine/suite.ts';
import { isGraphName } from '../../graphs/name.ts';
import { FUZZ_EVIDENCE, type FuzzEvidence } from './evidence.ts';
import { FUZZ_OPTIONS, type FuzzPolicy, fuzzPolicySchema, USUAL_SECONDS } from './policy.ts';

/** Runs random graphs against the CPU, where their traces show that the change affects them. */
export const fuzzSuite = {
  name: 'fuzz' as const,
  title: 'Fuzz',
  caseNoun: 'fuzz',
  kind: 'correctness',
  needsQuietHost: false,
  runsUnderTwin: true,
  givesEarlyVerdict: false,
  runsOnlyWhenNamed: false,
  coversEveryOp: false,
  needsHarness: true,

  options: FUZZ_OPTIONS,
  policySchema: fuzzPolicySchema,
  evidenceSchemas: FUZZ_EVIDENCE,

  policyOf(settings, { seed, twin, recheckOnBase, wideningReason, shadersOnly, isUnasked }, asked) {
    const policy = fuzzPolicySchema.parse({
      ...settings,
      seed: settings.inputSeed ?? seed,
      twin,
      recheckOnBase,
      wideningReason,
      shadersOnly,
      isolated: true,
      // Thousands of graphs give chance thousands of tries.
      isStrict: true,
    });
    return isUnasked ? besideOps(policy, asked.budgetSeconds !== undefined) : policy;
  },
  needs: () => ({ testProgram: true, layer: 'required' }),
  loadLogic: () => import('./logic.ts'),
  narrow: (_, { repeats }) => ({ selection: {}, testFile: undefined, models: [], repeats }),
  nightlyBudgetSeconds: 600,
  atNight: (policy) => ({ ...policy, scope: 'all' }),

  ownCases: {
    isNamedBy: isGraphName,
    areSelectedBy: ({ selection: { ops = '', params } }) =>
      params === undefined && splitList(ops).some(selectsGraphs),
  },
} satisfies Suite<FuzzPolicy, FuzzEvidence>;

/** Any other whole name is that of one of the test program's cases. */
function selectsGraphs(entry: string): boolean {
  return isGraphName(entry) || !isCaseName(entry);
}

/** A run that names no suite gives its options with the ops suite in mind. */
function besideOps(policy: FuzzPolicy, hasRunBudget: boolean): FuzzPolicy {
  const ops = splitList(policy.selection.ops ?? '')
    .filter(selectsGraphs)
    .join();
  // Fuzzing would use up any budget, which for ops is only a limit.
  const budgetSeconds = hasRunBudget
    ? Math.min(policy.budgetSeconds ?? USUAL_SECONDS, USUAL_SECONDS)
    : policy.budgetSeconds;
  return { ...policy, selection: ops ? { ops } : policy.selection, budgetSeconds, models: [] };
}
