import type * as z from 'zod';
import { CASE_EVIDENCE } from '../../engine/evidence.ts';
import { compilationEvidenceSchema } from '../../protocol/pipelines.ts';

/** A case has passed if it was traced, fits the device, and none of its pipelines is known to fail. */
export const COMPILE_EVIDENCE = [...CASE_EVIDENCE, compilationEvidenceSchema] as const;
export type CompileEvidence = z.infer<(typeof COMPILE_EVIDENCE)[number]>;
