import { selectionOf, selectionSchema } from '../../cases/selection.ts';
import { RUN_ALPHA } from '../../engine/policy.ts';
import { sliceCount } from '../../engine/slicing.ts';
import type { Suite } from '../../engine/suite.ts';
import { TIMING_EVIDENCE, type TimingEvidence } from './evidence.ts';
import { modelRows } from './models.ts';
import { TIMING_OPTIONS, type TimingPolicy, timingPolicySchema } from './policy.ts';

/** Times `test-backend-ops perf` and `llama-bench` in pairs, a process of each side. */
export const timingSuite = {
  name: 'timing' as const,
  title: 'Timing',
  caseNoun: 'perf',
  kind: 'performance',
  // A build or a test beside it would be measured with it.
  needsQuietHost: true,
  runsUnderTwin: false,
  // Every further look at the samples would be another chance of a false alarm.
  givesEarlyVerdict: false,
  runsOnlyWhenNamed: false,
  coversEveryOp: false,

  options: TIMING_OPTIONS,
  policySchema: timingPolicySchema,
  evidenceSchemas: TIMING_EVIDENCE,

  policyOf(settings, facts, asked) {
    const { ops, params } = selectionSchema.parse(settings.selection ?? {});
    return timingPolicySchema.parse({
      ...facts,
      // Unless somebody set a budget, `-o` asks for all of its cases, however long that takes.
      ...(ops !== undefined && { budgetSeconds: null }),
      ...settings,
      // `--model` alone times only models.
      ops: [asked.models ?? []].flat().length === 0 || (ops ?? params) !== undefined,
    });
  },
  needs: ({ ops, models, modelOps }) => ({
    testProgram: ops || modelOps,
    modelBench: models.length > 0 && !modelOps,
  }),
  loadLogic: () => import('./logic.ts'),
  accept: (policy) => ({ ...policy, failOverPercent: null }),

  narrow(policy, { cases, seed = policy.seed }) {
    const rows = new Set(modelRows(policy.models, policy.matrix).map(({ name }) => name));
    const opCases = cases.filter((name) => !rows.has(name));
    const selection = selectionOf(opCases);
    // The name of a model's op is enough to time it again.
    const ofModels = policy.modelOps && { models: [], modelOps: false };
    return {
      ...ofModels,
      ops: opCases.length > 0,
      selection,
      alpha: RUN_ALPHA,
      seed,
      rotation: null,
    };
  },

  nightlyBudgetSeconds: 1800,
  atNight: ({ budgetSeconds }, { sliceSeconds, rotation }) => ({
    slices: sliceCount(budgetSeconds ?? 0, sliceSeconds),
    rotation,
  }),
} satisfies Suite<TimingPolicy, TimingEvidence>;
