import * as z from 'zod';
import { casePolicySchema } from '../../engine/policy.ts';
import { type Option, type OptionTable, shapeOf } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';
import * as yaml from '../../yaml/values.ts';

const RUNNERS = ['fast', 'plain'] as const;

const runner = {
  name: 'runner',
  help: "`fast` runs the cases under vklab's harness, and `plain` leaves them to the program",
  schema: z.enum(RUNNERS).default('fast'),
  syntax: { placeholder: 'runner', yaml: yaml.word(RUNNERS) },
  places: ['vklab.yml', 'api', 'run', 'ops', 'compare'],
} satisfies Option;

export const OPS_OPTIONS = {
  selection: shared.selection,
  scope: shared.scope,
  budgetSeconds: shared.budgetSeconds,
  hangTimeoutSeconds: shared.hangTimeoutSeconds,
  compileTimeoutSeconds: shared.compileTimeoutSeconds,
  workers: shared.workers,
  runner,
  repeats: shared.repeats,
  inputSeed: shared.inputSeed,
  testsOnly: shared.testsOnly,
  allowLostSupport: shared.allowLostSupport,
  allowWeakenedTests: shared.allowWeakenedTests,
  skips: shared.skips,
} satisfies OptionTable;

/** What one job of the ops suite may run, and how it is judged. */
export const opsPolicySchema = casePolicySchema.extend({
  ...shapeOf({ inputSeed: shared.inputSeed, runner }),
  /** It chooses the sample of unaffected cases, and the inputs unless `inputSeed` does. */
  seed: z.int32().default(0),
  /** The first new failure is confirmed and reported before the other cases run. */
  tellsEarly: z.boolean().optional(),
});
export type OpsPolicy = z.infer<typeof opsPolicySchema>;
