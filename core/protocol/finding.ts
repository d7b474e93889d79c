import * as z from 'zod';
import { FAILURE_KINDS, type Finding } from '../diagnosis/finding.ts';
import { guiltyShaderSchema } from '../ggml/compute-pipeline.ts';

// The schema stands apart from the type so that `vklab diagnose` starts without loading zod.
export const findingSchema = z.object({
  kind: z.enum(FAILURE_KINDS),
  summary: z.string(),
  lines: z.array(z.string()),
  advice: z.array(z.string()),
  shader: guiltyShaderSchema.optional(),
}) satisfies z.ZodType<Finding>;
