import * as z from 'zod';
import { pipelineSchema, shaderNamesSchema } from '../ggml/compute-pipeline.ts';

/** What became of the shaders that head compiles differently from base, or adds. Each is in one list. */
const changedShadersSchema = z.object({
  ran: shaderNamesSchema,
  untested: shaderNamesSchema,
  /** Not seen to run, but a module that could not be identified did, and may have been one. */
  unsure: shaderNamesSchema,
});
export type ChangedShaders = z.infer<typeof changedShadersSchema>;

/** What the layer saw of head's shaders in one job. */
export const jobShadersSchema = z.object({
  /** How many the build has, how many of them were dispatched, and how many others were. */
  built: z.int(),
  dispatched: z.int(),
  unidentified: z.int(),
  /** Null with no base, or where either side's compiled shaders were not found. */
  changed: changedShadersSchema.nullable(),
  /** The last night's run dispatched these, and head did not, though it ran the same ops. */
  noLongerDispatched: shaderNamesSchema,
  /** Slowest first. */
  slowestCompiles: z.array(pipelineSchema.extend({ seconds: z.number() })).max(16),
});
export type JobShaders = z.infer<typeof jobShadersSchema>;

/** The changed shaders over all of a run's jobs. One that ran in any job counts as `ran`. */
export const runShadersSchema = changedShadersSchema;
export type RunShaders = z.infer<typeof runShadersSchema>;
