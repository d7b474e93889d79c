import * as z from 'zod';
import { casePolicySchema } from '../../engine/policy.ts';
import { type OptionTable, shapeOf } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';

export const USUAL_SECONDS = 30;

const OWN = {
  scope: {
    ...shared.scope,
    help: '`all` graphs, or only those whose trace the change has `affected`',
    schema: shared.scope.schema.unwrap().default('affected'),
  },
  budgetSeconds: {
    ...shared.budgetSeconds,
    schema: shared.positiveSchema.nullable().default(USUAL_SECONDS),
  },
} satisfies OptionTable;

export const FUZZ_OPTIONS = {
  selection: shared.selection,
  ...OWN,
  inputSeed: {
    ...shared.inputSeed,
    help: 'draw the graphs from this seed, as a report gives it',
    places: [...shared.inputSeed.places, 'fuzz'],
  },
  hangTimeoutSeconds: { ...shared.hangTimeoutSeconds, inheritsFrom: 'ops' },
  compileTimeoutSeconds: { ...shared.compileTimeoutSeconds, inheritsFrom: 'ops' },
  workers: { ...shared.workers, inheritsFrom: 'ops' },
  repeats: shared.repeats,
  skips: { ...shared.skips, inheritsFrom: 'ops' },
} satisfies OptionTable;

/** What one job of the fuzz suite may run. Its corpus is `recheckOnBase`. */
export const fuzzPolicySchema = casePolicySchema.extend({
  ...shapeOf(OWN),
  seed: z.int32(),
});
export type FuzzPolicy = z.infer<typeof fuzzPolicySchema>;

/** The smallest forms of the bugs that earlier jobs found. */
export function corpusOf({ recheckOnBase }: FuzzPolicy): string[] {
  return recheckOnBase === 'all' ? [] : recheckOnBase;
}
