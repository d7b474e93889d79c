import * as z from 'zod';
import { takeTurns } from './compile-only.ts';

const label = z.string().max(256);

/** One Vulkan GPU, as the probe describes it. */
export const deviceSchema = z.object({
  /** Names this GPU under this driver on its host, whatever its place in the loader's list. */
  id: label,
  /** Such as `0000:01:00.0`, where the driver tells. */
  pci: label.optional(),
  name: label,
  type: z.enum(['discrete', 'integrated', 'virtual', 'cpu', 'other']),
  /** For a GPU that is only faked for its driver's compiler: its name among `COMPILE_ONLY_GPUS`. */
  compileOnly: label.optional(),
  vendorId: z.int(),
  deviceId: z.int(),
  apiVersion: label,
  /** `version` is Vulkan's raw number, which each vendor packs in its own way. */
  driver: z.object({ name: label, info: label, version: z.int() }),
  subgroupSize: z.int(),
  /** Limits and features go by their names in the Vulkan specification. */
  limits: z.record(label, z.union([z.number(), z.array(z.number())])),
  features: z.record(label, z.boolean()),
  extensions: z.array(label).max(2000),
  heaps: z.array(z.object({ bytes: z.number(), deviceLocal: z.boolean() })).max(16),
});
export type Device = z.infer<typeof deviceSchema>;

/** The machine that a device is in. `os` and `arch` use Node's names. */
export const hostSchema = z.object({
  /** The same for all agents on one machine, in containers too. Without it the name stands in. */
  id: label.optional(),
  name: label,
  os: label,
  release: label,
  kernel: label,
  arch: label,
  cores: z.int().positive(),
  /** The highest baseline that its CPU meets, such as `x86-64-v3`, where that is known. */
  cpu: label.optional(),
  /** Such as `glibc 2.36`, on Linux. */
  libc: label.optional(),
});
export type Host = z.infer<typeof hostSchema>;

export function hostKeyOf({ id, name }: Host): string {
  return id ?? name;
}

/**
 * Whether two devices of a host are one GPU, perhaps under two drivers. Drivers need not agree on a
 * UUID, so where one gives no PCI address, two that drive the same model are taken to share a card.
 */
export function isOneGpu(a: Device, b: Device): boolean {
  if (a.compileOnly && b.compileOnly) return takeTurns(a.compileOnly, b.compileOnly);
  if (a.compileOnly || b.compileOnly) return false;
  if (a.pci && b.pci) return a.pci === b.pci;
  const isOneModel = a.vendorId === b.vendorId && a.deviceId === b.deviceId;
  return a.id === b.id || (isOneModel && a.driver.name !== b.driver.name);
}

export function isSoftware(device: Pick<Device, 'type'>): boolean {
  return device.type === 'cpu';
}

export function isLavapipe({ name }: Pick<Device, 'name'>): boolean {
  return /llvmpipe/i.test(name);
}

/** Unchanged ggml fails on lavapipe's cooperative matrices, which would hide real regressions. */
export const LAVAPIPE_VARIABLES = { GGML_VK_DISABLE_COOPMAT: '1' };

export function isHardware(device: Pick<Device, 'type' | 'compileOnly'>): boolean {
  return !isSoftware(device) && !device.compileOnly;
}
