import type { Device } from './device.ts';

/** PCI and Khronos vendor ids, under the names that `vklab.yml` selects them by. */
const VENDORS = new Map([
  [0x1002, 'amd'],
  [0x1010, 'imagination'],
  [0x106b, 'apple'],
  [0x10de, 'nvidia'],
  [0x13b5, 'arm'],
  [0x14e4, 'broadcom'],
  [0x1ed5, 'moore-threads'],
  [0x5143, 'qualcomm'],
  [0x8086, 'intel'],
  [0x10005, 'mesa'],
]);

export const VENDOR_NAMES = [...VENDORS.values()];

export function vendorOf({ vendorId }: Pick<Device, 'vendorId'>): string {
  return VENDORS.get(vendorId) ?? `0x${vendorId.toString(16)}`;
}
