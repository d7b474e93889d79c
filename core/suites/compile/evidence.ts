import * as z from 'zod';
import { CASE_EVIDENCE } from '../../engine/evidence.ts';
import { compileSummarySchema, measuredPipelineSchema } from '../../protocol/pipelines.ts';

/** How head's pipelines differ from base's, and what the driver said of them. */
const compilationEvidenceSchema = compileSummarySchema
  .pick({ compiled: true, changedCases: true, paths: true })
  .extend({ type: z.literal('compilation'), measured: z.array(measuredPipelineSchema) });
export type CompilationEvidence = z.infer<typeof compilationEvidenceSchema>;

/** A case has passed if it was traced, fits the device, and none of its pipelines is known to fail. */
export const COMPILE_EVIDENCE = [...CASE_EVIDENCE, compilationEvidenceSchema] as const;
export type CompileEvidence = z.infer<(typeof COMPILE_EVIDENCE)[number]>;
