import type { Vendor } from './vendor.ts';

export const apple: Vendor = {
  id: 0x106b,
  name: 'apple',
  brands: /Apple/,
  kernelDrivers: /\b(asahi|AGX)/,
  // Metal's names for its families.
  architectures: {
    Apple7: [/\b(M1|A14)\b/],
    Apple8: [/\b(M2|A15|A16)\b/],
    Apple9: [/\b(M3|M4|A17|A18)\b/],
    Apple10: [/\b(M5|A19)\b/],
  },
  // Clock and temperature are only in `powermetrics`, which needs root.
  sensors: [{ tool: 'ioreg' }],
};
