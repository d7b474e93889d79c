import * as z from 'zod';
import { casePolicySchema } from '../../engine/policy.ts';
import { type OptionTable, shapeOf } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';
import { listSyntax, SWITCH } from '../../options/syntaxes.ts';
import { STATISTICS } from '../../protocol/pipelines.ts';
import { listed } from '../../text-format.ts';
import * as yaml from '../../yaml/values.ts';

/** A compile's time has noise, so it is only ever advice. */
const BLOCKING = STATISTICS.filter((statistic) => statistic !== 'compile-time');

const ownOption = { places: shared.COMPARISONS, heading: 'Compile suite', isNestedInApi: true };

export const COMPILE_OPTIONS = {
  selection: shared.selection,
  budgetSeconds: shared.budgetSeconds,
  hangTimeoutSeconds: shared.hangTimeoutSeconds,
  compileTimeoutSeconds: shared.compileTimeoutSeconds,
  workers: shared.workers,
  failOn: {
    ...ownOption,
    name: 'fail-on',
    help: `block when a pipeline is worse in one of these: ${listed(BLOCKING, 'or')}`,
    schema: z.array(z.enum(BLOCKING)).default([]),
    syntax: listSyntax('statistics', yaml.word(BLOCKING)),
  },
  allPipelines: {
    ...ownOption,
    name: 'all-pipelines',
    help: 'also compile those that the change leaves as they are',
    schema: z.boolean().default(false),
    syntax: SWITCH,
  },
  allowLostSupport: shared.allowLostSupport,
  skips: shared.skips,
} satisfies OptionTable;

/** What one job of the compile suite may do, and how it is judged. */
export const compilePolicySchema = casePolicySchema.extend(shapeOf(COMPILE_OPTIONS));
export type CompilePolicy = z.infer<typeof compilePolicySchema>;
