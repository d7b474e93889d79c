import * as z from 'zod';
import { shaderKeySchema, shaderNamesSchema } from '../ggml/compute-pipeline.ts';
import { sideNameSchema } from '../protocol/job.ts';
import { twinLabelSchema } from '../protocol/result.ts';
import { jobShadersSchema } from '../protocol/shaders.ts';

/** Cases of these ops dispatched these shaders. Under `-j` nothing tells which did which. */
export const dispatchSchema = z.object({ ops: z.array(z.string()), shaders: shaderNamesSchema });
export type Dispatch = z.infer<typeof dispatchSchema>;

/** Each shader once, with the fewest ops that were seen to dispatch it. */
export function narrowest(dispatches: Dispatch[]): Dispatch[] {
  const placed = new Set<string>();
  return dispatches
    .toSorted((a, b) => a.ops.length - b.ops.length)
    .map(({ ops, shaders }) => ({
      ops,
      shaders: shaders.filter((name) => !placed.has(name) && placed.add(name)),
    }))
    .filter(({ shaders }) => shaders.length > 0);
}

/** ggml's largest takes under 1 MiB. */
export const MAX_SPIRV_BYTES = 4 * 2 ** 20;

/** Whether the layer was in a side's processes. It is recorded again whenever that changes. */
const presenceSchema = z.object({
  type: z.literal('layer'),
  side: sideNameSchema,
  /** Why it was not, as a clause. */
  problem: z.string().nullable(),
  /** Those that were asked for. */
  faults: z.string().nullable().default(null),
  /** Whether one of them has struck so far. Absent where none was asked for. */
  struck: z.boolean().optional(),
});
export type PresenceEvidence = z.infer<typeof presenceSchema>;

/** The twin was imposed on a device. */
const twinSchema = twinLabelSchema.pick({ notImitated: true }).extend({ type: z.literal('twin') });

/** Head's compiled shaders. */
const shadersSchema = z.object({
  type: z.literal('shaders'),
  built: z.int(),
  /** Null with no base, or where either side's were not found. */
  changed: shaderNamesSchema.nullable(),
  /** Those of the last night's that head still has. */
  kept: shaderNamesSchema,
});

/** What one of head's processes gave the GPU to run. */
const dispatchesSchema = dispatchSchema.extend({
  type: z.literal('dispatches'),
  /** The keys of modules that match no file. */
  unidentified: z.array(shaderKeySchema),
  /** The shaders that those may be, or null for any. */
  possible: shaderNamesSchema.nullable(),
  slowestCompiles: jobShadersSchema.shape.slowestCompiles,
});
export type DispatchesEvidence = z.infer<typeof dispatchesSchema>;

/** A module that a finding blames, exactly as the driver got it. */
const spirvSchema = z.object({
  type: z.literal('spirv'),
  key: shaderKeySchema,
  base64: z.string().max(2 * MAX_SPIRV_BYTES),
});
type SpirvEvidence = z.infer<typeof spirvSchema>;

export const LAYER_EVIDENCE = [
  presenceSchema,
  twinSchema,
  shadersSchema,
  dispatchesSchema,
  spirvSchema,
] as const;
export type LayerEvidence = z.infer<(typeof LAYER_EVIDENCE)[number]>;

const TYPES = new Set<string>(LAYER_EVIDENCE.map(({ shape }) => shape.type.value));

export const isLayerEvidence = (item: { type: string }): item is LayerEvidence =>
  TYPES.has(item.type);

export function moduleIn(evidence: { type: string }[], key: string): SpirvEvidence | undefined {
  return evidence
    .filter(isLayerEvidence)
    .filter((item) => item.type === 'spirv')
    .find((item) => item.key === key);
}
