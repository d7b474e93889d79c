import * as z from 'zod';
import { MODEL_EVIDENCE, type ModelEvidence } from '../suites/model/evidence.ts';
import { CROSS_CHECK_EVIDENCE } from '../suites/ops/cross-check/evidence.ts';
import { OPS_EVIDENCE, type OpsEvidence } from '../suites/ops/evidence.ts';
import { TIMING_EVIDENCE, type TimingEvidence } from '../suites/timing/evidence.ts';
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

/** One observation of an agent's. A job's verdict follows from its spec and these alone. */
export const evidenceSchema = z.discriminatedUnion('type', [
  buildSchema.extend({ type: z.literal('build'), side: sideNameSchema }),
  z.object({
    type: z.literal('environment'),
    side: sideNameSchema,
    environment: environmentSchema,
  }),
  ...OPS_EVIDENCE,
  ...CROSS_CHECK_EVIDENCE,
  ...TIMING_EVIDENCE,
  ...MODEL_EVIDENCE,
]);
export type Evidence = z.infer<typeof evidenceSchema>;

const OPS_TYPES = new Set<string>(OPS_EVIDENCE.map(({ shape }) => shape.type.value));
const TIMING_TYPES = new Set<string>([
  ...TIMING_EVIDENCE.map(({ shape }) => shape.type.value),
  ...['program', 'listing', 'end'],
]);
const MODEL_TYPES = new Set<string>(MODEL_EVIDENCE.map(({ shape }) => shape.type.value));

export const isOpsEvidence = (item: Evidence): item is OpsEvidence => OPS_TYPES.has(item.type);
export const isModelEvidence = (item: Evidence): item is ModelEvidence =>
  OPS_TYPES.has(item.type) || MODEL_TYPES.has(item.type);
export const isTimingEvidence = (item: Evidence): item is TimingEvidence =>
  TIMING_TYPES.has(item.type);
