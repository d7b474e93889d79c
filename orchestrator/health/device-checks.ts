import { agentProfileSchema, type PollRequest } from '../../core/api/lease.ts';
import { type DueCheck, dueCheck, restSeconds } from '../../core/health/device-checks.ts';
import { holdsHost, occupantsOf } from '../../core/planning/host-occupancy.ts';
import type { DeviceKey } from '../../core/planning/placement.ts';
import type { CheckOrder, CheckReport } from '../../core/protocol/health.ts';
import { connectedDevices } from '../fleet/agents.ts';
import {
  deviceKeyOf,
  driverAndBootOf,
  endQuarantine,
  isQuarantined,
} from '../fleet/device-health.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import { databaseTime, later, type Transaction } from '../store/database.ts';
import { hint } from '../store/live-updates.ts';
import { storable } from '../store/storable-json.ts';
import { lockAgent } from '../store/transaction-locks.ts';
import { quarantine } from './quarantine.ts';
import { awaitsRetrial, startRetrial } from './retrials.ts';

const CHECKS_KEPT = 10;

/** The check that a locked agent is to do in place of waiting for a task, if one is due. */
export async function orderCheck(
  tx: Transaction,
  agentId: string,
  profile: PollRequest,
  now: Date,
): Promise<CheckOrder | null> {
  const { abilities, pause, waitSeconds } = profile;
  if (pause) return null;
  // An agent's first poll does not wait. Whoever restarted it may have mended its device.
  if (waitSeconds === 0) {
    const where = { agentId, quarantinedAt: { not: null } };
    await tx.chart.updateMany({ where, data: { checkedIn: null } });
  }
  const charts = await tx.chart.findMany({ where: { agentId } });
  for (const device of profile.devices) {
    const key = { agentId, deviceId: device.id };
    const chart = charts.find(({ deviceId }) => deviceId === device.id);
    const due = dueCheck(chart, { setting: driverAndBootOf(device, profile), abilities, now });
    if (!due || !(await isFreeFor(tx, key, due))) continue;
    if (chart && due.cause === 'quarantine') {
      if (await awaitsRetrial(tx, key)) continue;
      // Counted now, since an agent that reboots with its host never reports.
      const tries = chart.tries + 1;
      const data = { tries, dueAt: later(now, restSeconds(tries)) };
      await tx.chart.updateMany({ where: key, data });
    }
    return { id: await recordOrder(tx, key, due), deviceId: device.id, recovery: due.recovery };
  }
  return null;
}

/**
 * A person may be working on a drained device, and a recovery may end all that runs on its host.
 */
async function isFreeFor(tx: Transaction, key: DeviceKey, due: DueCheck): Promise<boolean> {
  const devices = await connectedDevices(tx, { hostOf: key.agentId });
  const own = devices.find((it) => it.agentId === key.agentId && it.device.id === key.deviceId);
  if (!own || own.drained || own.suite) return false;
  return !occupantsOf(own.host, devices).some(
    ({ suite }) => holdsHost(suite) || (suite && due.recovery),
  );
}

async function recordOrder(tx: Transaction, key: DeviceKey, due: DueCheck): Promise<string> {
  const { id } = await tx.check.create({ data: { ...key, ...due } });
  const old = await tx.check.findMany({ where: key, orderBy: { id: 'desc' }, skip: CHECKS_KEPT });
  await tx.check.deleteMany({ where: { id: { in: old.map((check) => check.id) } } });
  return id;
}

/** Records the outcome of a check. A repeated report changes nothing. */
export async function reportCheck(
  lab: Lab,
  { agentId, id }: { agentId: string; id: string },
  { outcome, detail }: CheckReport,
): Promise<void> {
  const recovered = await lab.db.$transaction(async (tx) => {
    await lockAgent(tx, agentId);
    const check = await tx.check.findFirst({ where: { id, agentId } });
    if (!check) throw notFound('check', id);
    if (check.outcome) return null;
    await tx.check.update({ where: { id }, data: { outcome, detail: storable(detail) } });
    await hint(tx, { topic: 'fleet' });
    const key = deviceKeyOf(check);
    const wasQuarantined = await isQuarantined(tx, key);
    if (outcome === 'failed') await quarantine(tx, key, `It failed its check. ${storable(detail)}`);
    await markChecked(lab, tx, key, wasQuarantined || outcome === 'failed');
    return wasQuarantined && outcome === 'passed' ? key : null;
  });
  lab.log.info({ agentId, outcome, detail }, 'A device was checked');
  if (recovered && !(await startRetrial(lab, recovered))) {
    await lab.db.$transaction((tx) => endQuarantine(tx, recovered));
  }
}

async function markChecked(
  { settings }: Lab,
  tx: Transaction,
  key: DeviceKey,
  keepsDueTime: boolean,
): Promise<void> {
  const agent = await tx.agent.findUniqueOrThrow({ where: { id: key.agentId } });
  const profile = agentProfileSchema.parse(agent.profile);
  const device = profile.devices.find(({ id }) => id === key.deviceId);
  const data = {
    checkedIn: device ? driverAndBootOf(device, profile) : null,
    troubled: false,
    dueAt: keepsDueTime ? undefined : later(await databaseTime(tx), settings.checkSeconds),
  };
  await tx.chart.upsert({
    where: { agentId_deviceId: key },
    create: { ...key, ...data },
    update: data,
  });
}
