import type { Device } from './device.ts';
import { amd } from './vendors/amd.ts';
import { apple } from './vendors/apple.ts';
import { arm } from './vendors/arm.ts';
import { intel } from './vendors/intel.ts';
import { mooreThreads } from './vendors/moore-threads.ts';
import { nvidia } from './vendors/nvidia.ts';
import { qualcomm } from './vendors/qualcomm.ts';
import type { ArchitectureHint, Vendor, VersionPacking } from './vendors/vendor.ts';

const MESA = 0x10005;

const VENDORS: Vendor[] = [
  amd,
  { id: 0x1010, name: 'imagination' },
  apple,
  nvidia,
  arm,
  { id: 0x14e4, name: 'broadcom' },
  mooreThreads,
  qualcomm,
  intel,
  { id: MESA, name: 'mesa' },
];

/** Vulkan's own way, which Mesa keeps to for every vendor's GPUs. */
const USUAL: VersionPacking = { driver: /^/, bits: [10, 10, 12] };

/** MoltenVK drives any GPU in a Mac, and writes 1.2.11 as 10211. */
const MOLTEN_VK = /MoltenVK/i;

export const VENDOR_NAMES = VENDORS.map(({ name }) => name);

type VendorClues = Pick<Device, 'vendorId'> & Partial<Pick<Device, 'name'>>;

function knownVendor({ vendorId, name = '' }: VendorClues): Vendor | undefined {
  // Mesa's driver for Apple's GPUs gives Mesa's own id.
  if (vendorId === MESA && apple.brands?.test(name)) return apple;
  return VENDORS.find(({ id }) => id === vendorId);
}

export function vendorOf(device: VendorClues): string {
  return knownVendor(device)?.name ?? `0x${device.vendorId.toString(16)}`;
}

/** For where there is only ggml's banner, which has no ids. */
export function vendorOfName(deviceName: string): Vendor | undefined {
  return VENDORS.find(({ brands }) => brands?.test(deviceName));
}

export function vendorOfKernelLine(line: string): Vendor | undefined {
  return VENDORS.find(({ kernelDrivers }) => kernelDrivers?.test(line));
}

export function architectureOf(
  device: Pick<Device, 'vendorId' | 'deviceId' | 'name'>,
): string | null {
  const { deviceId, name } = device;
  const shows = (hint: ArchitectureHint): boolean =>
    hint instanceof RegExp ? hint.test(name) : hint[0] <= deviceId && deviceId <= hint[1];
  const architectures = Object.entries(knownVendor(device)?.architectures ?? {});
  return architectures.find(([, hints]) => hints.some(shows))?.[0] ?? null;
}

/** Vulkan's number for the driver's version, as its maker would write it. */
export function driverReleaseOf(device: Pick<Device, 'vendorId' | 'driver'>): string {
  const { name, version } = device.driver;
  if (MOLTEN_VK.test(name)) return digitsOf(version, [100, 100, 100]).join('.');
  const packing = knownVendor(device)?.packings?.find(({ driver }) => driver.test(name)) ?? USUAL;
  const bases = packing.bits.map((bits) => 2 ** bits);
  const parts = digitsOf(version, bases);
  return packing.write?.(parts) ?? parts.join('.');
}

/** Each digit has its own base, and the most significant comes first. */
function digitsOf(number: number, bases: number[]): number[] {
  return bases.map((base, place) => {
    const unit = bases.slice(place + 1).reduce((a, b) => a * b, 1);
    return Math.floor(number / unit) % base;
  });
}

/** What the driver says of its version, after the release if that is not part of it. */
export function describeDriverVersion(device: Pick<Device, 'vendorId' | 'driver'>): string {
  const release = driverReleaseOf(device);
  const { info } = device.driver;
  // lavapipe's number was 1 for years, whatever its version.
  if (info.includes(release) || info.includes('Mesa')) return info;
  return info ? `${release} (${info})` : release;
}
