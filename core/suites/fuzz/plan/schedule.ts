import { isLavapipe } from '../../../devices/device.ts';
import { type DeviceSetting, POSSIBLE_SUBGROUPS } from '../device-settings.ts';
import type { FuzzSession } from './session.ts';

/**
 * Lavapipe's own size is mostly 8, and it can run 16. ggml makes some workgroups as large as the
 * subgroup that a device reports, and a missing barrier shows in those only if they are split.
 * With 4, ggml unrolls some loops further than lavapipe compiles rightly.
 */
const ON_LAVAPIPE: DeviceSetting[] = ['reported_subgroup=64', 'subgroup=16'];

const OTHER_SHARE = 0.1;

function runsOnLavapipe({ ledger }: FuzzSession): boolean {
  return isLavapipe({ name: ledger.head.program?.device ?? '' });
}

/** Lavapipe is given a twin's subgroup size, which the layer alone can only report. */
export function mainSetting(session: FuzzSession): DeviceSetting {
  const size = POSSIBLE_SUBGROUPS.find((it) => it === session.policy.twin?.limits.subgroupSize);
  return size && runsOnLavapipe(session) ? `subgroup=${size}` : '';
}

/** The settings to fuzz under, each with its share of the time. The main one comes first. */
export function scheduleOf(session: FuzzSession): Map<DeviceSetting, number> {
  const { host, policy } = session;
  const isFree = runsOnLavapipe(session) && !('LP_NATIVE_VECTOR_WIDTH' in host.head.env);
  const others: DeviceSetting[] = policy.twin
    ? []
    : [...(isFree ? ON_LAVAPIPE : []), 'validation=gpu'];
  return new Map([
    [mainSetting(session), 1 - others.length * OTHER_SHARE],
    ...others.map((setting) => [setting, OTHER_SHARE] as const),
  ]);
}
