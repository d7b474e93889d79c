import { classOf } from '../../core/devices/classes.ts';
import { restSeconds } from '../../core/health/device-checks.ts';
import { deservesQuarantine } from '../../core/health/quarantine.ts';
import { type DeviceKey, placeOf } from '../../core/planning/placement.ts';
import { count } from '../../core/text-format.ts';
import { enrolledAgents } from '../fleet/agents.ts';
import { deviceKeyOf, isQuarantined } from '../fleet/device-health.ts';
import type { Lab } from '../lab.ts';
import { withdrawAttempt } from '../runs/attempts.ts';
import { databaseTime, later, type Transaction } from '../store/database.ts';
import { hint } from '../store/live-updates.ts';
import { lockAgent } from '../store/transaction-locks.ts';
import { recentStrikes } from './strikes.ts';

export const WITHDRAWN = 'The device was quarantined.';

/** Leaves out inquiries: their attempts always end at a quarantine, and a retrial must run in one. */
const ORDINARY = { task: { inquiry: null } } as const;

/** A quarantine lets these go on: compiling needs no GPU, and others wait for the bundle. */
const BUILDING = { ...ORDINARY, builds: { some: { state: 'building' } } } as const;

/** Takes a device of a locked agent out of service. Its task moves on, at no cost to its attempts. */
export async function quarantine(tx: Transaction, key: DeviceKey, reason: string): Promise<void> {
  if (await isQuarantined(tx, key)) return;
  const testing = { ...key, ending: null, NOT: BUILDING };
  for (const { id } of await tx.attempt.findMany({ where: testing })) {
    await withdrawAttempt(tx, id, WITHDRAWN);
  }
  const now = await databaseTime(tx);
  const data = { quarantinedAt: now, reason, dueAt: later(now, restSeconds(0)) };
  await tx.chart.upsert({
    where: { agentId_deviceId: key },
    create: { ...key, ...data },
    update: data,
  });
  await hint(tx, { topic: 'fleet' });
}

/** Ends an attempt that a quarantine has spared, once it has no build left to make. */
export async function withdrawIfSpared(
  { db }: Lab,
  { agentId, leaseId }: { agentId: string; leaseId: string },
): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockAgent(tx, agentId);
    const where = { id: leaseId, agentId, ...ORDINARY, NOT: BUILDING };
    const attempt = await tx.attempt.findFirst({ where });
    if (attempt && (await isQuarantined(tx, attempt))) {
      await withdrawAttempt(tx, leaseId, WITHDRAWN);
    }
  });
}

/**
 * Quarantines the devices whose new strikes call for it. This is a step of its own, since a strike
 * is given under a run's lock, and the agent's must be taken before that.
 */
export async function weighStrikes({ db, log }: Lab): Promise<void> {
  const fresh = await db.strike.findMany({ where: { weighed: false }, omit: { retrial: true } });
  for (const strike of fresh) {
    const key = deviceKeyOf(strike);
    await db.$transaction(async (tx) => {
      await lockAgent(tx, key.agentId);
      await tx.strike.updateMany({ where: { id: strike.id }, data: { weighed: true } });
      await hint(tx, { topic: 'fleet' });
      const where = { ...key, ...recentStrikes(await databaseTime(tx)) };
      const strikes = await tx.strike.findMany({ where, select: { tree: true } });
      if (!deservesQuarantine(strikes, await countFitPeers(tx, key))) return;
      await quarantine(tx, key, `It has ${count(strikes.length, 'strike')}. ${strike.reason}`);
      log.warn(key, 'A device is quarantined');
    });
  }
}

async function countFitPeers(tx: Transaction, key: DeviceKey): Promise<number> {
  const devices = (await enrolledAgents(tx)).flatMap(({ id, host, devices: own, standings }) =>
    own.map((device) => ({
      isOwn: placeOf({ agentId: id, deviceId: device.id }) === placeOf(key),
      class: classOf(device, host),
      isOut: standings.get(device.id)?.state === 'quarantined',
    })),
  );
  const own = devices.find(({ isOwn }) => isOwn);
  return devices.filter((it) => !it.isOwn && !it.isOut && it.class === own?.class).length;
}
