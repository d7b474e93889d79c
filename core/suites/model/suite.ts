import { isModelCase } from '../../cases/case.ts';
import { selectionMatcher, selectionOf } from '../../cases/selection.ts';
import type { Suite } from '../../engine/suite.ts';
import { casesOf, TOOL_OF_CHECK } from './cases.ts';
import { MODEL_EVIDENCE, type ModelEvidence } from './evidence.ts';
import { MODEL_OPTIONS, type ModelPolicy, modelPolicySchema } from './policy.ts';

/** Runs whole models with llama.cpp's tools, and checks their output and their memory. */
export const modelSuite = {
  name: 'model' as const,
  title: 'Models',
  caseNoun: 'model',
  kind: 'correctness',
  // A model may take every GPU.
  needsQuietHost: true,
  runsUnderTwin: true,
  givesEarlyVerdict: true,
  runsOnlyWhenNamed: true,
  coversEveryOp: false,

  options: MODEL_OPTIONS,
  policySchema: modelPolicySchema,
  evidenceSchemas: MODEL_EVIDENCE,

  policyOf(settings, { twin, recheckOnBase, removedTools }) {
    const namesModels = [settings.models ?? []].flat().length > 0;
    const models = namesModels ? settings.models : undefined;
    // With an archive nothing is built, so head's source can't take a tool away.
    const removed = settings.archive ? {} : { removedTools };
    return modelPolicySchema.parse({ ...settings, models, twin, recheckOnBase, ...removed });
  },
  needs: ({ archive }) => ({ llamaTools: true, archive, layer: 'required' }),
  loadLogic: () => import('./logic.ts'),
  narrow: (_, { cases, repeats }) => ({
    selection: selectionOf(cases),
    repeats,
    recheckOnBase: [],
    removedTools: [],
  }),
  atNight: (policy) => ({ ...policy, removedTools: [] }),
  accept: (policy) => ({ ...policy, allowWeakenedTests: true }),

  ownCases: {
    areSelectedBy: (policy) =>
      casesOf(policy)
        .map(({ name }) => name)
        .some(selectionMatcher(policy.selection)),
    isNamedBy: (entry) => isModelCase(entry) || Object.hasOwn(TOOL_OF_CHECK, entry.toUpperCase()),
  },
} satisfies Suite<ModelPolicy, ModelEvidence>;
