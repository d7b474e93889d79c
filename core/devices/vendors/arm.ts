import { DEVFREQ, type Vendor } from './vendor.ts';

export const arm: Vendor = {
  id: 0x13b5,
  name: 'arm',
  brands: /Mali|Immortalis/i,
  kernelDrivers: /\b(mali|panfrost|panthor)/,
  architectures: {
    Midgard: [/-T\d{3}/],
    Bifrost: [/-G(31|51|52|71|72|76)(?!\d)/],
    Valhall: [/-G(57|68|77|78|[3567]1[05])(?!\d)/],
    '5th generation': [/-G([679]2[05]|1)(?!\d)/],
  },
  packings: [{ driver: /Mali|Immortalis/i, bits: [10, 10, 12], write: ([r, p]) => `r${r}p${p}` }],
  sensors: [{ ...DEVFREQ, folder: '/sys/class/devfreq/*mali*' }, DEVFREQ],
};
