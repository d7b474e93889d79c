import { DEVFREQ, type Vendor } from './vendor.ts';

export const qualcomm: Vendor = {
  id: 0x5143,
  name: 'qualcomm',
  brands: /Adreno|Turnip/i,
  kernelDrivers: /\b(kgsl|adreno|msm|qcdxkm)/,
  architectures: {
    'Adreno 500': [/Adreno\D*5\d\d/],
    'Adreno 600': [/Adreno\D*6\d\d/],
    'Adreno 700': [/Adreno\D*(7\d\d|X1-)/],
    'Adreno 800': [/Adreno\D*(8\d\d|X2-)/],
  },
  sensors: [
    {
      folder: '/sys/class/kgsl/kgsl-3d0',
      clockMhz: [['gpuclk', 1e6]],
      celsius: [['temp', 1000]],
      busyPercent: [['gpu_busy_percentage', 1]],
      thermalZone: /gpu/i,
    },
    DEVFREQ,
  ],
};
