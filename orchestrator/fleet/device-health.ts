import type { AgentProfile } from '../../core/api/lease.ts';
import { classOf } from '../../core/devices/classes.ts';
import type { Device } from '../../core/devices/device.ts';
import { reasonToCheck } from '../../core/health/device-checks.ts';
import type { DeviceKey } from '../../core/planning/placement.ts';
import type { FitnessState } from '../../core/protocol/health.ts';
import type { Transaction } from '../store/database.ts';
import { hint } from '../store/live-updates.ts';
import { wake } from '../store/wakeups.ts';
import type { DeviceHealthRow } from './agent-rows.ts';

export const deviceKeyOf = ({ agentId, deviceId }: DeviceKey): DeviceKey => ({ agentId, deviceId });

/** A passed check is valid until the driver changes or the host reboots. */
export function driverAndBootOf(device: Device, { host }: AgentProfile): string {
  return `${classOf(device, host)}, boot ${host.id}`;
}

/** By the device's id. */
export function healthByDevice(
  agent: AgentProfile,
  charts: DeviceHealthRow[],
): Map<string, FitnessState> {
  return new Map(
    agent.devices.map((device) => {
      const chart = charts.find(({ deviceId }) => deviceId === device.id);
      return [device.id, standingOf(device, agent, chart)];
    }),
  );
}

function standingOf(
  device: Device,
  agent: AgentProfile,
  chart: DeviceHealthRow | undefined,
): FitnessState {
  if (!chart?.quarantine) {
    const isInDoubt = reasonToCheck(chart, driverAndBootOf(device, agent)) !== null;
    return { state: isInDoubt ? 'unchecked' : 'fit', quarantine: null };
  }
  const { since, reason, dueAt } = chart.quarantine;
  const quarantine = {
    since: new Date(since).toISOString(),
    reason: reason ?? '',
    nextTryAt: new Date(dueAt).toISOString(),
  };
  return { state: 'quarantined', quarantine };
}

export async function isQuarantined(tx: Transaction, device: DeviceKey): Promise<boolean> {
  return (
    (await tx.chart.count({ where: { ...deviceKeyOf(device), quarantinedAt: { not: null } } })) > 0
  );
}

/** Has a device checked before its next task. */
export async function requestCheck(tx: Transaction, device: DeviceKey): Promise<void> {
  await tx.chart.updateMany({ where: deviceKeyOf(device), data: { troubled: true } });
  // A check is ordered when a poll begins.
  await wake(tx, device.agentId);
}

/** As `requestCheck`, and a quarantined device is checked before its waiting time is over. */
export async function requestCheckAtOnce(tx: Transaction, device: DeviceKey): Promise<void> {
  const where = { ...deviceKeyOf(device), quarantinedAt: { not: null } };
  await tx.chart.updateMany({ where, data: { checkedIn: null } });
  await requestCheck(tx, device);
}

/** Ends a quarantine, if there is one, and forgets the strikes that led to it. */
export async function endQuarantine(tx: Transaction, device: DeviceKey): Promise<void> {
  const { count } = await tx.chart.updateMany({
    where: { ...deviceKeyOf(device), quarantinedAt: { not: null } },
    data: { quarantinedAt: null, reason: null, tries: 0 },
  });
  if (count === 0) return;
  await tx.strike.deleteMany({ where: deviceKeyOf(device) });
  await hint(tx, { topic: 'fleet' });
}
