import * as z from 'zod';
import { findingSchema } from './finding.ts';
import { sideNameSchema } from './job.ts';

/**
 * What a result was obtained on, as flat text so that any two can be compared line by line. Keys
 * are dotted: `gpu.name`, `driver.version`, `build.glslc`, `env.GGML_VK_DISABLE_F16`.
 */
export const environmentSchema = z.record(z.string(), z.string());
export type Environment = z.infer<typeof environmentSchema>;

export const buildSchema = z.object({
  seconds: z.number(),
  /** The bundle was at hand, and `seconds` is what it took when it was built. */
  cached: z.boolean(),
  /** The size of the bundle's shared libraries. */
  libraryBytes: z.number(),
  /** Why the source does not compile, or null when it does. */
  failure: findingSchema.nullable(),
  /** The device's capabilities that this build's glslc could not compile shaders for. */
  untested: z.array(z.string()),
});
export type Build = z.infer<typeof buildSchema>;

export const buildEvidenceSchema = buildSchema.extend({
  type: z.literal('build'),
  side: sideNameSchema,
});

export const environmentEvidenceSchema = z.object({
  type: z.literal('environment'),
  side: sideNameSchema,
  environment: environmentSchema,
});
