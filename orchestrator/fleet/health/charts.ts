import { classOf } from '../../../core/devices/classes.ts';
import type { Device } from '../../../core/devices/device.ts';
import { doubtAbout } from '../../../core/health/checks.ts';
import type { DeviceKey } from '../../../core/health/placement.ts';
import type { Standing } from '../../../core/protocol/health.ts';
import type { AgentProfile } from '../../../core/protocol/lease.ts';
import { wake } from '../../leases/wakeups.ts';
import { hint } from '../../live/hints.ts';
import type { Transaction } from '../../store/database.ts';
import type { ChartRow } from '../roster.ts';

export const keyOf = ({ agentId, deviceId }: DeviceKey): DeviceKey => ({ agentId, deviceId });

/** A check holds for one driver and one boot. */
export function settingOf(device: Device, { host }: AgentProfile): string {
  return `${classOf(device, host)}, boot ${host.id}`;
}

/** By the device's id. */
export function standingsOf(agent: AgentProfile, charts: ChartRow[]): Map<string, Standing> {
  return new Map(
    agent.devices.map((device) => {
      const chart = charts.find(({ deviceId }) => deviceId === device.id);
      return [device.id, standingOf(device, agent, chart)];
    }),
  );
}

function standingOf(device: Device, agent: AgentProfile, chart: ChartRow | undefined): Standing {
  if (!chart?.quarantine) {
    const isInDoubt = doubtAbout(chart, settingOf(device, agent)) !== null;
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
  return (await tx.chart.count({ where: { ...keyOf(device), quarantinedAt: { not: null } } })) > 0;
}

/** Has a device checked before its next task. */
export async function callForCheck(tx: Transaction, device: DeviceKey): Promise<void> {
  await tx.chart.updateMany({ where: keyOf(device), data: { troubled: true } });
  // A check is ordered when a poll begins.
  await wake(tx, device.agentId);
}

/** As `callForCheck`, and a quarantined device is tried without waiting for its rest to end. */
export async function tryAtOnce(tx: Transaction, device: DeviceKey): Promise<void> {
  const where = { ...keyOf(device), quarantinedAt: { not: null } };
  await tx.chart.updateMany({ where, data: { checkedIn: null } });
  await callForCheck(tx, device);
}

/** Ends a quarantine, if there is one, and forgets the strikes that led to it. */
export async function release(tx: Transaction, device: DeviceKey): Promise<void> {
  const { count } = await tx.chart.updateMany({
    where: { ...keyOf(device), quarantinedAt: { not: null } },
    data: { quarantinedAt: null, reason: null, tries: 0 },
  });
  if (count === 0) return;
  await tx.strike.deleteMany({ where: keyOf(device) });
  await hint(tx, { topic: 'fleet' });
}
