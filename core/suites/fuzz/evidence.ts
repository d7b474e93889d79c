import * as z from 'zod';
import { CASE_EVIDENCE } from '../../engine/evidence.ts';
import { sideNameSchema } from '../../protocol/job.ts';

// A job runs thousands of graphs. Only those that tell of a bug, and those that were asked for by
// name, are listed as cases. The others are counted.

const amount = z.int().nonnegative();

/** One batch of random graphs on head. */
const roundSchema = z.object({
  type: z.literal('fuzz-round'),
  /** See `DeviceSetting`. */
  setting: z.string(),
  /** Of the graphs that were traced, how many differ between the sides. */
  traced: amount,
  affected: amount,
  ops: z.array(z.string()),
  passed: amount,
  failed: amount,
  /** One failing graph of each kind, on record before any is looked into. */
  examples: z.array(z.string()).default([]),
  discarded: amount,
});
export type FuzzRoundEvidence = z.infer<typeof roundSchema>;

/**
 * Failing graphs that are no cases, with one example of each kind. Base fails the `known` ones too.
 * The `unblamed` ones fail on head alone, but were not shown to be the change's doing.
 */
const counted = { graphs: amount, examples: z.array(z.string()) };
const knownFailuresSchema = z.object({ type: z.literal('fuzz-known'), ...counted });
const unblamedFailuresSchema = z.object({ type: z.literal('fuzz-unblamed'), ...counted });

/** A case that was made of a failing graph. If it `isSmallest`, nothing simpler fails as it does. */
const shrunkSchema = z.object({
  type: z.literal('fuzz-shrunk'),
  name: z.string(),
  isSmallest: z.boolean(),
});

const reachSchema = z.object({
  type: z.literal('fuzz-reach'),
  /** Pipelines that ran, and those of them that no case of the test program dispatches. */
  reached: amount,
  unlisted: amount,
  /** Those that were wanted: all that the change touched, or under `scope: all` all that are known. */
  wanted: amount,
  unreached: amount,
  unreachedNames: z.array(z.string()),
  /** The pipelines that base does not have, and those of them that did not run. */
  changed: z.object({ all: amount, unreached: amount }),
  /** Shaders that the change altered, and that neither a listed case nor a graph dispatches. */
  untracedShaders: z.array(z.string()),
});
export type FuzzReachEvidence = z.infer<typeof reachSchema>;

/** A side or the host has no harness, the input is bad, or one of several given graphs can't run. */
const refusalSchema = z.object({
  type: z.literal('fuzz-refusal'),
  of: z.enum([...sideNameSchema.options, 'host', 'input', 'graph']),
  problem: z.string(),
});
export type FuzzRefusalEvidence = z.infer<typeof refusalSchema>;

/** The harness did not start, twice in a row, and so a batch of graphs was lost. */
const lostBatchSchema = z.object({
  type: z.literal('fuzz-lost-batch'),
  side: sideNameSchema,
  setting: z.string(),
  problem: z.string(),
});
export type FuzzLostBatchEvidence = z.infer<typeof lostBatchSchema>;

export const FUZZ_EVIDENCE = [
  ...CASE_EVIDENCE,
  roundSchema,
  knownFailuresSchema,
  unblamedFailuresSchema,
  shrunkSchema,
  reachSchema,
  refusalSchema,
  lostBatchSchema,
] as const;
export type FuzzEvidence = z.infer<(typeof FUZZ_EVIDENCE)[number]>;

const TYPES = new Set<string>(FUZZ_EVIDENCE.map(({ shape }) => shape.type.value));

export function isFuzzEvidence(item: { type: string }): item is FuzzEvidence {
  return TYPES.has(item.type);
}
