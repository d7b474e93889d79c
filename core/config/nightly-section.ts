import * as z from 'zod';
import { patternSchema, selectionSchema } from '../cases/selection.ts';
import { bySuite, SUITE_NAMES } from '../suites/registry.ts';
import { suiteNameSchema } from '../suites/schemas.ts';
import { list, opNames, seconds, section, text, timeZone, word } from '../yaml/values.ts';
import { faultOfLine } from './schedule.ts';

export const VARIANT_NAMES = [
  'no-coopmat',
  'no-fp16',
  'no-integer-dot',
  'no-fusion',
  'debug',
  'validation',
] as const;
export type VariantName = (typeof VARIANT_NAMES)[number];

const MAX_LINES = 24;

/** What a night runs of one suite. Without a selection it is all of it. */
const extentSchema = z.object({
  selection: selectionSchema.default({}),
  budgetSeconds: z.number().optional(),
});

/** As it is frozen into a run. The defaults also serve runs that were frozen without it. */
export const nightlySettingsSchema = z.object({
  schedule: z.array(z.string()).default([]),
  timezone: z.string().default('UTC'),
  suites: z.array(suiteNameSchema).default(SUITE_NAMES),
  variants: z.array(z.enum(VARIANT_NAMES)).default([...VARIANT_NAMES]),
  /** A commit, or the start of its id. */
  reference: z.string().optional(),
  sliceSeconds: z.number().default(600),
  ...bySuite(() => extentSchema.prefault({})),
});

const cronLine = text
  .transform((line) => line.split(/\s+/).join(' '))
  .superRefine((line, context) => {
    const fault = faultOfLine(line);
    if (fault) context.addIssue(`can't be \`${line}\`: ${fault}`);
  });

const extent = section({
  ops: opNames.optional(),
  params: text.pipe(patternSchema).optional(),
  budget: seconds.optional(),
}).transform(({ budget, ...selection }) => ({ selection, budgetSeconds: budget }));

/** The `nightly:` section of `vklab.yml`. */
export const nightly = section({
  schedule: list(cronLine).refine(
    (lines) => lines.length <= MAX_LINES,
    `has more than ${MAX_LINES} lines`,
  ),
  timezone: timeZone.optional(),
  suites: list(word(SUITE_NAMES))
    .refine((suites) => suites.length > 0, 'names no suite')
    .optional(),
  variants: list(word(VARIANT_NAMES)).optional(),
  reference: text
    .toLowerCase()
    .regex(/^[0-9a-f]{7,40}$/, "must be a commit's id, or at least its first 7 digits")
    .optional(),
  slice: seconds.optional(),
  ...bySuite(() => extent),
}).transform(({ slice, ...keys }) => nightlySettingsSchema.parse({ ...keys, sliceSeconds: slice }));
