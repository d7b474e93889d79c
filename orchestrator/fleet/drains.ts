import { agentProfileSchema } from '../../core/api/lease.ts';
import type { DeviceKey } from '../../core/planning/placement.ts';
import type { Drain } from '../../core/protocol/fleet.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import { hint } from '../store/live-updates.ts';
import { lockAgent } from '../store/transaction-locks.ts';
import { requestCheckAtOnce } from './device-health.ts';

/** Drains a device, or with null resumes it. Gives the words by which people know the device. */
export async function setDrain(
  lab: Lab,
  key: DeviceKey,
  drain: Omit<Drain, 'at'> | null,
): Promise<string> {
  const words = await lab.db.$transaction(async (tx) => {
    // Dispatch holds this lock while it leases, so none begins once this has returned.
    await lockAgent(tx, key.agentId);
    const agent = await tx.agent.findUnique({ where: { id: key.agentId } });
    if (!agent) throw notFound('agent', key.agentId);
    const { devices } = agentProfileSchema.parse(agent.profile);
    const device = devices.find(({ id }) => id === key.deviceId);
    if (!device) throw notFound('device', key.deviceId);
    await tx.drain.deleteMany({ where: key });
    if (drain) await tx.drain.create({ data: { ...key, ...drain } });
    // Whoever took it out may have changed it, and only a retrial can tell that it is mended.
    else await requestCheckAtOnce(tx, key);
    await hint(tx, { topic: 'fleet' });
    return `${device.name} of ${agent.name}`;
  });
  lab.send('dispatch');
  return words;
}
