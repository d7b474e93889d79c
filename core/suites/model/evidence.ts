import * as z from 'zod';
import { packedSchema } from '../../cases/packing.ts';
import { CASE_EVIDENCE } from '../../engine/evidence.ts';
import { culpritSchema } from './nodes.ts';

/** Cases that were not run, and why. */
const excusedSchema = z.object({
  type: z.literal('excused'),
  cases: packedSchema,
  /** It follows "3 cases". */
  reason: z.string(),
  /** With it, somebody must mend something before the job can pass. */
  obstacle: z.string().nullable(),
});

/** How far head's logits were from the CPU's, in a case that passed. */
const divergenceSchema = z.object({
  type: z.literal('divergence'),
  case: z.int().nonnegative(),
  mean: z.number(),
});

/** How another backend fared in a case that head fails. */
const controlSchema = z.object({
  type: z.literal('control'),
  case: z.int().nonnegative(),
  backend: z.string(),
  outcome: z.enum(['passed', 'failed', 'not-run']),
  /** What went wrong, or why it did not run. */
  summary: z.string(),
});
export type ControlEvidence = z.infer<typeof controlSchema>;

/** Where the output of a case goes wrong on head. */
const culpritEvidenceSchema = z.object({
  type: z.literal('culprit'),
  case: z.int().nonnegative(),
  culprit: culpritSchema,
});
export type CulpritEvidence = z.infer<typeof culpritEvidenceSchema>;

/** Why an archive's binaries can't be run. */
const unusableSchema = z.object({
  type: z.literal('unusable'),
  role: z.enum(['base', 'head', 'control']),
  problem: z.string(),
});

export const MODEL_EVIDENCE = [
  ...CASE_EVIDENCE,
  excusedSchema,
  divergenceSchema,
  controlSchema,
  culpritEvidenceSchema,
  unusableSchema,
] as const;
export type ModelEvidence = z.infer<(typeof MODEL_EVIDENCE)[number]>;
