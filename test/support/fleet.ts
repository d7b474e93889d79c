import type { Device, Host } from '../../core/devices/device.ts';

export const HOST: Host = {
  name: 'bench',
  os: 'linux',
  release: 'Debian 12',
  kernel: '6.1.0',
  arch: 'x64',
  cores: 8,
};

function device(name: string, type: Device['type'], vendorId: number, driver: string): Device {
  return {
    id: `${name}-0`,
    name,
    type,
    vendorId,
    deviceId: 1,
    apiVersion: '1.3.0',
    driver: { name: driver, info: '1.0', version: 1 },
    subgroupSize: 32,
    limits: {},
    features: {},
    extensions: [],
    heaps: [],
  };
}

export const GEFORCE = device('NVIDIA GeForce RTX 3090', 'discrete', 0x10de, 'NVIDIA');
export const RADEON = device('AMD Radeon RX 7900 XTX', 'discrete', 0x1002, 'radv');
export const LAVAPIPE = device('llvmpipe (LLVM 15.0.6, 256 bits)', 'cpu', 0x10005, 'llvmpipe');

export const TWIN = {
  name: 'small',
  source: 'small',
  label: 'A small GPU',
  limits: { maxComputeSharedMemorySize: 16_384 },
  features: {},
  extensions: {},
  lacksOtherExtensions: false,
  heaps: [],
};
