import { LabError, messageOf } from '../core/errors.ts';
import type { Lease } from '../core/protocol/lease.ts';
import { NativeSender } from './bundles/native-parts.ts';
import { dropStaleCaches } from './bundles/retention.ts';
import { firstDevices, refreshDevices } from './devices/inventory.ts';
import { pauseOf } from './gates.ts';
import { type Assignment, type Bench, performJob } from './job.ts';
import { answerCheck } from './lease/check.ts';
import type { Connection } from './lease/connection.ts';
import { explainRefusal, type Joining, joinLab } from './lease/enrol.ts';
import { offerOf } from './lease/offer.ts';
import { LONG_POLL_SECONDS, poll } from './lease/poll.ts';
import { runTask } from './lease/task.ts';
import { type Berth, Workload } from './lease/workload.ts';
import { trimCaches } from './owner/disk.ts';
import { Steward } from './owner/steward.ts';
import { buildForOthers } from './sharing.ts';

/** How soon a paused agent looks at its gates again. */
const PAUSED_SECONDS = 5;

export interface AgentSettings extends Joining {
  bench: Bench;
  onJoined: () => void;
}

interface Agent extends AgentSettings {
  steward: Steward;
}

/** Joins a lab and does its tasks, one on each GPU. Rejects with the signal's reason when stopped. */
export async function runAgent(settings: AgentSettings): Promise<never> {
  const workload = new Workload();
  const steward = new Steward(settings.bench, settings.logger);
  const leaving = new AbortController();
  try {
    const signal = AbortSignal.any([settings.signal, leaving.signal]);
    return await serve({ ...settings, steward, signal }, workload);
  } finally {
    leaving.abort(new LabError('The agent has left the lab.'));
    await Promise.all([workload.untilEmpty(), steward.idleBuilder.stop()]);
  }
}

async function serve(settings: Agent, workload: Workload): Promise<never> {
  const { bench, url, logger, signal } = settings;
  let devices = await firstDevices(settings);
  let pause = await checkGates(settings, null);
  const joined = await joinLab(settings, await offerOf(bench, { devices, pause, leases: [] }));
  const { connection } = joined;
  logger.info({ url, devices: devices.map(({ name }) => name) }, 'waiting for tasks');
  settings.onJoined();

  const natives = new NativeSender(bench.sharing?.nativeParts ?? new Map(), {
    ...settings,
    connection,
  });
  let { reply } = joined;
  while (true) {
    const lease = reply?.lease;
    if (lease) workload.start(lease, devices, (berth) => work(settings, connection, lease, berth));
    settings.steward.idleBuilder.consider(reply?.idleBuild, connection);
    if (reply?.check) await settings.steward.idleBuilder.stop();
    await answerCheck(connection, bench, reply?.check, signal);
    if (reply?.nativeParts) await natives.sendBeyond(reply.nativeParts);
    await workload.untilRoom(devices, bench.owner.tasks ?? Infinity, Boolean(reply?.nativeParts));
    signal.throwIfAborted();
    pause = await checkGates(settings, pause);
    if (!pause) devices = await refreshDevices(settings, devices);
    const offer = await offerOf(bench, { devices, pause, leases: workload.leases });
    const seconds = pause ? PAUSED_SECONDS : LONG_POLL_SECONDS;
    reply = await poll(connection, offer, seconds, signal).catch((error: unknown) => {
      throw explainRefusal(error);
    });
  }
}

async function checkGates(
  { bench, logger, signal }: AgentSettings,
  before: string | null,
): Promise<string | null> {
  const pause = await pauseOf(bench.gates, signal);
  if (pause !== before) logger.info({ reason: pause ?? undefined }, pause ? 'paused' : 'resumed');
  return pause;
}

/** Does one task, and tidies up after it. Never rejects. */
async function work(
  { bench, steward, logger, signal }: Agent,
  connection: Connection,
  lease: Lease,
  { device, vacated }: Berth,
): Promise<void> {
  const perform = async (assignment: Assignment): Promise<void> => {
    await vacated;
    const duty = lease.supply?.buildsOnly ? buildForOthers : performJob;
    await steward.oversee({ jobId: lease.jobId, device }, assignment, duty);
  };
  await runTask({ connection, lease, perform, stop: signal });
  // After a task, so that a machine which was long idle keeps what that task has just used.
  try {
    await dropStaleCaches(bench, Date.now());
    await trimCaches(bench, signal);
  } catch (error) {
    logger.warn({ reason: messageOf(error) }, 'cannot drop old caches');
  }
}
