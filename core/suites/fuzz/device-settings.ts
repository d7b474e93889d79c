import { InputError } from '../../errors.ts';
import { VALIDATION_LAYER } from '../../layer/validation.ts';
import type { Variables } from '../../variables.ts';

/**
 * How the device is set up for a graph. It is the last parameter of a case's name, so that the name
 * alone repeats a failure. Empty is the device as it is.
 */
export type DeviceSetting =
  '' | `subgroup=${number}` | `reported_subgroup=${number}` | 'validation=gpu';

const SETTING = /(?:,|(?<=\())((?:reported_)?subgroup=\d+|validation=gpu)\)$/;

export function splitCase(name: string): { graph: string; setting: DeviceSetting } {
  const setting = (SETTING.exec(name)?.[1] ?? '') as DeviceSetting;
  return { graph: name.replace(SETTING, ')'), setting };
}

export function withSetting(graph: string, setting: DeviceSetting): string {
  return setting ? `${graph.slice(0, -1)},${setting})` : graph;
}

/** Lavapipe reports any larger size that it is given, but still runs subgroups of this one. */
const MAX_REAL_SUBGROUP = 16;

const sizeIn = (setting: DeviceSetting): number | undefined =>
  setting.includes('subgroup=') ? Number(setting.split('=')[1]) : undefined;

/** The size that lavapipe really takes on. */
export function subgroupSizeOf(setting: DeviceSetting): number | undefined {
  const size = setting.startsWith('subgroup=') ? sizeIn(setting) : undefined;
  return size && size <= MAX_REAL_SUBGROUP ? size : undefined;
}

/** A size that is reported and not run. Intel's drivers report 32, and may run as few as 8. */
export function reportedSubgroupOf(setting: DeviceSetting): number | undefined {
  return subgroupSizeOf(setting) ? undefined : sizeIn(setting);
}

/** The sizes that lavapipe can report, and that ggml accepts. */
export const POSSIBLE_SUBGROUPS = [4, 8, 16, 32, 64, 128];

export function checkSetting(setting: DeviceSetting): void {
  const size = sizeIn(setting);
  if (size === undefined || POSSIBLE_SUBGROUPS.includes(size)) return;
  throw new InputError(`A case can't have ${setting}: it must be a power of two from 4 to 128.`);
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
  const lanes = setting.startsWith('subgroup=') && sizeIn(setting);
  if (lanes) return { LP_NATIVE_VECTOR_WIDTH: String(lanes * BITS_PER_LANE) };
  return setting === 'validation=gpu' ? GPU_ASSISTED_VALIDATION : {};
}

/** As a clause that follows "only when". */
export function describeSetting(setting: DeviceSetting): string {
  const lanes = subgroupSizeOf(setting);
  if (lanes) return `a subgroup has ${lanes} invocations`;
  const reported = reportedSubgroupOf(setting);
  return reported
    ? `the device reports subgroups of ${reported} and runs smaller ones, as Intel's and AMD's can`
    : 'GPU-assisted validation is on';
}
