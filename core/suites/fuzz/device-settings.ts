import { VALIDATION_LAYER } from '../../layer/validation.ts';
import type { Variables } from '../../variables.ts';

/**
 * How the device is set up for a graph. It is the last parameter of a case's name, so that the name
 * alone repeats a failure. Empty is the device as it is.
 */
export type DeviceSetting = '' | `subgroup=${number}` | 'validation=gpu';

const SETTING = /,(subgroup=\d+|validation=gpu)\)$/;

export function splitCase(name: string): { graph: string; setting: DeviceSetting } {
  const setting = (SETTING.exec(name)?.[1] ?? '') as DeviceSetting;
  return { graph: name.replace(SETTING, ')'), setting };
}

export function withSetting(graph: string, setting: DeviceSetting): string {
  return setting ? `${graph.slice(0, -1)},${setting})` : graph;
}

export function subgroupSizeOf(setting: DeviceSetting): number | null {
  return setting.startsWith('subgroup=') ? Number(setting.split('=')[1]) : null;
}

const BITS_PER_LANE = 32;

const GPU_ASSISTED_VALIDATION = {
  VK_INSTANCE_LAYERS: VALIDATION_LAYER,
  VK_LAYER_ENABLES: 'VK_VALIDATION_FEATURE_ENABLE_GPU_ASSISTED_EXT',
  // The rules that need no GPU are checked by the nightly variant of the ops suite.
  VK_LAYER_DISABLES: 'VK_VALIDATION_FEATURE_DISABLE_CORE_CHECKS_EXT',
  // Otherwise it falls silent after ten graphs with one mistake.
  VK_KHRONOS_VALIDATION_ENABLE_MESSAGE_LIMIT: 'false',
};

export function variablesFor(setting: DeviceSetting): Variables {
  const lanes = subgroupSizeOf(setting);
  if (lanes) return { LP_NATIVE_VECTOR_WIDTH: String(lanes * BITS_PER_LANE) };
  return setting ? GPU_ASSISTED_VALIDATION : {};
}

/** Beyond this lavapipe has faults of its own, so a failure counts only if base does not share it. */
export const MAX_SOUND_SUBGROUP = 16;

/** As a clause that follows "only when". */
export function describeSetting(setting: DeviceSetting): string {
  const lanes = subgroupSizeOf(setting);
  return lanes ? `a subgroup has ${lanes} invocations` : 'GPU-assisted validation is on';
}
