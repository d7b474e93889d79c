import * as z from 'zod';
import { casePolicySchema } from '../../engine/policy.ts';
import { type OptionTable, shapeOf } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';
import { textSyntax } from '../../options/syntaxes.ts';

export const USUAL_SECONDS = 30;

/** A large model's file takes about 100 KB. */
export const MAX_TEST_FILE_LENGTH = 2 ** 19;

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
  models: {
    ...shared.models,
    help: "run a model's ops at its shapes, and no random graphs: `PATH` or `URL#sha256=HEX`",
    places: ['api', 'run', 'bisect', 'compare', 'fuzz'],
    heading: 'Fuzzing',
  },
  testFile: {
    name: 'test-file',
    help: "run the ops in a file of llama.cpp's `test-export-graph-ops`, and no random graphs",
    schema: z.string().max(MAX_TEST_FILE_LENGTH).optional(),
    // The value is the file's text. The command line adds the reader.
    syntax: textSyntax('file'),
    places: ['api', 'run', 'bisect', 'compare', 'fuzz'],
    heading: 'Fuzzing',
    isNestedInApi: true,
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
