import { isLavapipe } from '../../../devices/device.ts';
import { type DeviceSetting, MAX_SOUND_SUBGROUP, POSSIBLE_SUBGROUPS } from '../device-settings.ts';
import type { FuzzSession } from './session.ts';

/** Lavapipe's own size is 4 or 8. The largest is that of AMD's and Qualcomm's GPUs. */
const SUBGROUP_SIZES = [4, 16, 64];

/**
 * ggml makes some workgroups as large as the subgroup that the device reports. A missing barrier
 * shows in those only if they are really split.
 */
const SPLIT_WORKGROUPS: DeviceSetting[] = ['reported_subgroup=32'];

const OTHER_SHARE = 0.1;

function runsOnLavapipe({ ledger }: FuzzSession): boolean {
  return isLavapipe({ name: ledger.head.program?.device ?? '' });
}

/** On lavapipe a twin gets its subgroup size for real, which the layer alone can't give it. */
export function mainSetting(session: FuzzSession): DeviceSetting {
  const size = POSSIBLE_SUBGROUPS.find((it) => it === session.policy.twin?.limits.subgroupSize);
  return size && runsOnLavapipe(session) ? `subgroup=${size}` : '';
}

/** The settings to fuzz under, each with its share of the time. The main one comes first. */
export function scheduleOf(session: FuzzSession): Map<DeviceSetting, number> {
  const { host, policy } = session;
  const isFree = runsOnLavapipe(session) && !('LP_NATIVE_VECTOR_WIDTH' in host.head.env);
  const sizes = isFree ? SUBGROUP_SIZES.filter((it) => host.base || it <= MAX_SOUND_SUBGROUP) : [];
  const others: DeviceSetting[] = policy.twin
    ? []
    : [
        ...(isFree ? SPLIT_WORKGROUPS : []),
        'validation=gpu',
        ...sizes.map((size) => `subgroup=${size}` as const),
      ];
  return new Map([
    [mainSetting(session), 1 - others.length * OTHER_SHARE],
    ...others.map((setting) => [setting, OTHER_SHARE] as const),
  ]);
}
