import * as z from 'zod';
import { packedSchema } from '../../../cases/packing.ts';
import { CASE_EVIDENCE } from '../../../engine/evidence.ts';
import { sideNameSchema } from '../../../protocol/job.ts';

/** A cross-check begins: one side's tests are to run on the other side's backend. */
const startSchema = z.object({
  type: z.literal('cross-check'),
  tests: sideNameSchema,
  /** By their numbers on the side of the tests. */
  cases: packedSchema,
  /** Why the two can't be combined. */
  problem: z.string().nullable(),
});
export type CrossCheckStart = z.infer<typeof startSchema>;

/** The same cases as the side of the tests has listed, which would be megabytes to repeat. */
const sameListingSchema = z.object({ type: z.literal('same-listing'), side: sideNameSchema });

/** The latest cross-check is a small ops suite of its own, with the combined program as its head. */
const stepSchema = z.object({
  type: z.literal('cross-check-step'),
  item: z.discriminatedUnion('type', [...CASE_EVIDENCE, sameListingSchema]),
});

export const CROSS_CHECK_EVIDENCE = [startSchema, stepSchema] as const;
export type CrossCheckEvidence = z.infer<(typeof CROSS_CHECK_EVIDENCE)[number]>;

export function isCrossCheckEvidence(item: { type: string }): item is CrossCheckEvidence {
  return item.type === 'cross-check' || item.type === 'cross-check-step';
}
