import { twinOfProfile } from './from-profile.ts';
import adreno750 from './shipped/adreno-750.json' with { type: 'json' };
import adrenoQualcomm from './shipped/adreno-qualcomm.json' with { type: 'json' };
import arcA770 from './shipped/arc-a770.json' with { type: 'json' };
import mttX300 from './shipped/mtt-x300.json' with { type: 'json' };
import polaris from './shipped/polaris.json' with { type: 'json' };
import rdna3 from './shipped/rdna3.json' with { type: 'json' };
import uhd630 from './shipped/uhd-630.json' with { type: 'json' };
import vulkanMinimum from './shipped/vulkan-1.2-minimum.json' with { type: 'json' };
import type { Twin } from './twin.ts';

const PROFILES = new Map<string, unknown>([
  ['mtt-x300', mttX300],
  ['adreno-750', adreno750],
  ['adreno-qualcomm', adrenoQualcomm],
  ['uhd-630', uhd630],
  ['arc-a770', arcA770],
  ['polaris', polaris],
  ['rdna3', rdna3],
  ['vulkan-1.2-minimum', vulkanMinimum],
]);

export const SHIPPED_NAMES = [...PROFILES.keys()];

export function shippedTwin(name: string): Twin | undefined {
  return PROFILES.has(name) ? twinOfProfile(PROFILES.get(name), name) : undefined;
}
