import * as z from 'zod';
import type { JobSpec } from '../engine/suite.ts';
import {
  buildEvidenceSchema,
  environmentEvidenceSchema,
} from '../protocol/build-and-environment.ts';
import { buildRecipeSchema, sideSchema } from '../protocol/job.ts';
import { type RegisteredSuite, SUITE_NAMES, SUITES } from './registry.ts';

/** zod wants to be shown that a union has a first member. */
function nonEmpty<Item>([first, ...rest]: Item[]): [Item, ...Item[]] {
  if (first === undefined) throw new TypeError('No suite is registered.');
  return [first, ...rest];
}

export const suiteNameSchema = z.enum(SUITE_NAMES);

/** Each side's `env` holds the target's variables, then the run's. */
const bothSides = { build: buildRecipeSchema, base: sideSchema, head: sideSchema };

export const jobSpecSchema: z.ZodType<JobSpec> = z.discriminatedUnion(
  'suite',
  nonEmpty(
    SUITES.map(({ name, policySchema }) =>
      z.object({ ...bothSides, suite: z.literal(name), policy: policySchema }),
    ),
  ),
);

type SuiteEvidenceSchema = RegisteredSuite['evidenceSchemas'][number];

const ofSuites = new Set(SUITES.flatMap(({ evidenceSchemas }) => evidenceSchemas));

/** One observation of an agent's. A job's verdict follows from its spec and these alone. */
export const evidenceSchema = z.discriminatedUnion('type', [
  buildEvidenceSchema,
  environmentEvidenceSchema,
  ...([...ofSuites] as SuiteEvidenceSchema[]),
]);
export type Evidence = z.infer<typeof evidenceSchema>;
