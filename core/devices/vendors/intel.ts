import { DRM_CARD, type Vendor } from './vendor.ts';

/** Many are sold as just "Intel Graphics", so only the id tells them apart. */
export const intel: Vendor = {
  id: 0x8086,
  name: 'intel',
  brands: /Intel/i,
  kernelDrivers: /\b(i915|xe\b|igfx)/,
  architectures: {
    Gen9: [
      [0x1900, 0x19ff],
      [0x5900, 0x59ff],
      [0x3e00, 0x3eff],
      [0x9b00, 0x9bff],
    ],
    Gen11: [
      [0x8a00, 0x8aff],
      [0x4e00, 0x4eff],
    ],
    'Xe-LP': [
      [0x9a00, 0x9aff],
      [0x4600, 0x46ff],
      [0x4900, 0x49ff],
      [0x4c00, 0x4cff],
      [0xa700, 0xa7ff],
    ],
    'Xe-HPG': [[0x5690, 0x56ff]],
    'Xe-LPG': [[0x7d00, 0x7dff]],
    Xe2: [
      [0x6400, 0x64ff],
      [0xe200, 0xe2ff],
    ],
    Xe3: [[0xb080, 0xb0ff]],
  },
  packings: [{ driver: /Intel (Corporation|.*Windows)/i, bits: [18, 14] }],
  sensors: [
    {
      ...DRM_CARD,
      // The kernel's i915 driver has the first file of each pair, and xe the second.
      clockMhz: [
        ['gt_act_freq_mhz', 1],
        ['device/tile0/gt0/freq0/act_freq', 1],
      ],
      celsius: [
        ['device/hwmon/*/temp1_input', 1000],
        ['device/hwmon/*/temp2_input', 1000],
      ],
    },
  ],
};
