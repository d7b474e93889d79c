import type { Fitness } from '../protocol/health.ts';

export interface DeviceKey {
  agentId: string;
  deviceId: string;
}

export const placeOf = ({ agentId, deviceId }: DeviceKey): string => `${agentId}/${deviceId}`;

/** Where a task may run, in the words of `placeOf`. */
export interface Placement {
  only: string | null;
  avoid: string[];
  /** It is the test that a quarantined device must pass. */
  isRetrial: boolean;
}

const ANYWHERE: Placement = { only: null, avoid: [], isRetrial: false };

export function allows(
  { only, avoid, isRetrial }: Placement = ANYWHERE,
  {
    agentId,
    device,
    fitness,
  }: { agentId: string; device: { id: string }; fitness: Fitness['state'] },
): boolean {
  const place = placeOf({ agentId, deviceId: device.id });
  const isInService = isRetrial || fitness !== 'quarantined';
  return isInService && (only ?? place) === place && !avoid.includes(place);
}
