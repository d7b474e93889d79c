import * as z from 'zod';

const word = z.string().regex(/^\w{1,256}$/);
const amount = z.number().nonnegative();

/** Another GPU, as far as it is known. Whatever it leaves out stays as the device has it. */
export const twinSchema = z.object({
  /** What `--twin` and reports call it, such as `mtt-x300`. */
  name: z.string().min(1).max(256),
  /** The GPU in words, such as `Moore Threads MTT X300`. */
  label: z.string().max(256),
  /** Limits, features and extensions go by their names in the Vulkan specification. */
  limits: z.record(word, z.union([amount, z.array(amount)])),
  features: z.record(word, z.boolean()),
  extensions: z.record(word, z.boolean()),
  /** Whether the GPU lacks every extension that `extensions` does not name. */
  lacksOtherExtensions: z.boolean(),
  /** Its PCI vendor. Only a dry pass is told of it. */
  vendorId: z.int().min(0).max(0xffff_ffff).optional(),
  heaps: z.array(z.object({ bytes: amount, deviceLocal: z.boolean() })),
});
export type Twin = z.infer<typeof twinSchema>;

/** Such as `adreno-750` for `Adreno (TM) 750`. */
export function nameFor(text: string): string {
  const words = text
    .toLowerCase()
    .replace(/\((tm|r)\)/g, ' ')
    .match(/[\p{L}\d.]+/gu);
  return words?.join('-').slice(0, 64) ?? 'twin';
}
