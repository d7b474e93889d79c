import { DRM_CARD, type Vendor } from './vendor.ts';

/** RADV puts the chip in the device's name. AMD's own drivers give only the product and its id. */
export const amd: Vendor = {
  id: 0x1002,
  name: 'amd',
  brands: /AMD|Radeon/i,
  kernelDrivers: /\b(amdgpu|radeon|amdkmdag|amdwddmg|AMDRadeon)/,
  architectures: {
    'RDNA 4': [/GFX120\d|NAVI4\d/i, [0x7550, 0x759f]],
    'RDNA 3.5': [/GFX115\d|STRIX|Radeon (8[4689]0M|80[456]0S)/i],
    'RDNA 3': [/GFX110\d|NAVI3\d|PHOENIX|Radeon 7[468]0M/i, [0x7440, 0x749f], [0x15bf, 0x15bf]],
    'RDNA 2': [
      /NAVI2\d|VANGOGH|REMBRANDT|RAPHAEL|MENDOCINO|Radeon 6[168]0M/i,
      [0x73a0, 0x73ff],
      [0x7420, 0x743f],
      [0x163f, 0x163f],
    ],
    RDNA: [/NAVI1\d/i, [0x7310, 0x736f]],
    'GCN 5': [/VEGA ?\d|RAVEN|RENOIR/i, [0x6860, 0x687f], [0x66a0, 0x66af]],
    'GCN 4': [/POLARIS/i, [0x67c0, 0x67ff], [0x6980, 0x699f]],
  },
  sensors: [
    {
      ...DRM_CARD,
      clockMhz: [['device/hwmon/*/freq1_input', 1e6]],
      celsius: [['device/hwmon/*/temp1_input', 1000]],
      busyPercent: [['device/gpu_busy_percent', 1]],
    },
    { tool: 'ioreg' },
  ],
};
