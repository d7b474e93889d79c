import * as z from 'zod';
import { casePolicySchema } from '../../engine/policy.ts';
import type { OptionTable } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';

export const OPS_OPTIONS = {
  selection: shared.selection,
  scope: shared.scope,
  budgetSeconds: shared.budgetSeconds,
  hangTimeoutSeconds: shared.hangTimeoutSeconds,
  compileTimeoutSeconds: shared.compileTimeoutSeconds,
  workers: shared.workers,
  repeats: shared.repeats,
  testsOnly: shared.testsOnly,
  allowLostSupport: shared.allowLostSupport,
  allowWeakenedTests: shared.allowWeakenedTests,
  skips: shared.skips,
} satisfies OptionTable;

/** What one job of the ops suite may run, and how it is judged. */
export const opsPolicySchema = casePolicySchema.extend({
  /** The first new failure is confirmed and reported before the other cases run. */
  tellsEarly: z.boolean().optional(),
});
export type OpsPolicy = z.infer<typeof opsPolicySchema>;
