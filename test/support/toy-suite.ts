import * as z from 'zod';
import { casePolicySchema } from '../../core/engine/policy.ts';
import { launchOf } from '../../core/engine/process/launch.ts';
import { ask } from '../../core/engine/steps.ts';
import type { Suite, SuiteLogic } from '../../core/engine/suite.ts';
import { type OptionTable, shapeOf } from '../../core/options/option.ts';
import { COMPARISONS } from '../../core/options/shared.ts';
import { COUNT } from '../../core/options/syntaxes.ts';
import { SIDES, sideNameSchema } from '../../core/protocol/job.ts';

const OPTIONS = {
  mostLost: {
    name: 'most-lost',
    help: 'how many cases head may list fewer than base',
    schema: z.int().default(1),
    syntax: COUNT,
    places: [...COMPARISONS, '/vklab'],
    heading: 'Census',
  },
} satisfies OptionTable;

const policySchema = casePolicySchema.extend(shapeOf(OPTIONS));

const countSchema = z.object({ type: z.literal('count'), side: sideNameSchema, cases: z.int() });

/** A whole suite, with an option and evidence of its own. It counts the cases that each side lists. */
export const censusSuite = {
  name: 'census' as const,
  title: 'Census',
  caseNoun: 'counted',
  kind: 'correctness',
  needsQuietHost: false,
  runsUnderTwin: true,
  givesEarlyVerdict: false,
  runsOnlyWhenNamed: true,
  coversEveryOp: false,

  options: OPTIONS,
  policySchema,
  evidenceSchemas: [countSchema],

  policyOf: (settings) => policySchema.parse(settings),
  needs: () => ({ testProgram: true }),
  narrow: () => ({}),
  loadLogic: async () => logic,
} satisfies Suite<z.infer<typeof policySchema>, z.infer<typeof countSchema>>;

/** A real suite keeps these in files of their own, which `loadLogic` imports. */
const logic: SuiteLogic<z.infer<typeof policySchema>, z.infer<typeof countSchema>> = {
  *plan({ hangTimeoutSeconds }, host) {
    for (const side of SIDES) {
      const command = {
        side,
        mode: 'support',
        backend: null,
        workers: 1,
        env: {},
        listOnly: true,
        validation: false,
        hangSeconds: hangTimeoutSeconds,
        limitSeconds: Number.POSITIVE_INFINITY,
        activity: `counting on ${side}`,
      } as const;
      const { transcript } = yield* ask('run', launchOf(command, (host[side] ?? host.head).file));
      const count: z.infer<typeof countSchema> = {
        type: 'count',
        side,
        cases: transcript.results.length,
      };
      yield* ask('record', count);
    }
  },

  judge([base, head], { mostLost }) {
    const outcome = { labFault: false, learnt: {} };
    if (!base || !head) return { ...outcome, result: { verdict: 'unjudged', reason: 'No count.' } };
    const verdict = base.cases - head.cases > mostLost ? 'regression' : 'pass';
    const reason = `Head lists ${head.cases} of ${base.cases} cases, and may lose ${mostLost}.`;
    return { ...outcome, result: { verdict, reason } };
  },
};
