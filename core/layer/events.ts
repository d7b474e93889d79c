import * as z from 'zod';
import { shaderKeySchema } from '../ggml/compute-pipeline.ts';

const number = z.int().nonnegative();
const amount = z.number().nonnegative();
const text = z.string().transform((value) => value.slice(0, 200));
const pipelines = z.array(number);

function event<Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  shape: Shape,
): z.ZodObject<{ event: z.ZodLiteral<Name>; thread: typeof number } & Shape> {
  return z.object({ event: z.literal(name), thread: number, ...shape });
}

/** The part of docs/internals/layer.md's recording that vklab reads. */
const eventSchema = z.discriminatedUnion('event', [
  event('start', { format: z.literal(1) }),
  event('device', { result: z.int() }),
  event('compile', {
    pipeline: number,
    shader: shaderKeySchema,
    idBound: number.optional(),
    constantIds: z.array(number).max(128),
    constants: z.array(amount).max(128),
    subgroupSize: number.optional(),
  }),
  event('compiled', { pipeline: number, ms: amount, result: z.int() }),
  event('dispatch', { pipeline: number }),
  event('wait', { submission: number, pipelines }),
  event('waited', {}),
  event('lost', { pipelines }),
  event('allocate', { bytes: amount, result: z.int(), liveBytes: amount, peakBytes: amount }),
  event('crash', { pipeline: number.optional() }),
  event('fault', {}),
  event('twin', {}),
  event('unimitated', { name: text, twin: text, device: text, reason: text }),
  event('refused', { what: text, message: text, pipeline: number.optional() }),
]);
export type LayerEvent = z.infer<typeof eventSchema>;
export type LayerEventOf<Name extends LayerEvent['event']> = Extract<LayerEvent, { event: Name }>;

/** Tested code can write to a recording too, so a line that is no known event is passed over. */
export function readEvent(line: string): LayerEvent | null {
  if (!line.startsWith('{')) return null;
  try {
    return eventSchema.safeParse(JSON.parse(line)).data ?? null;
  } catch {
    return null;
  }
}
