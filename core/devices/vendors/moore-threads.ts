import type { Vendor } from './vendor.ts';

export const mooreThreads: Vendor = {
  id: 0x1ed5,
  name: 'moore-threads',
  brands: /\bMTT\b|Moore ?Threads/i,
  kernelDrivers: /\b(mtgpu)/,
  architectures: {
    Sudi: [[0x0100, 0x01ff]],
    Chunxiao: [[0x0200, 0x02ff]],
    Quyuan: [[0x0300, 0x03ff]],
    Pinghu: [[0x0400, 0x04ff]],
  },
  sensors: [{ tool: 'mthreads-gmi' }],
};
