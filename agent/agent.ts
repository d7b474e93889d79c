import type { Lease } from '../core/api/lease.ts';
import { LabError, messageOf } from '../core/errors.ts';
import { NativeSender } from './bundles/sharing/probe-and-layer.ts';
import { dropStaleCaches } from './cache/retention.ts';
import type { AgentContext } from './context.ts';
import { firstDevices, refreshDevices } from './devices/inventory.ts';
import { buildForOthers, type JobAssignment, performJob } from './job.ts';
import type { AgentConnection } from './lease/connection.ts';
import { explainRefusal, type JoinOptions, joinLab } from './lease/enrol.ts';
import { answerCheck } from './lease/ordered-device-check.ts';
import { LONG_POLL_SECONDS, poll } from './lease/poll.ts';
import { trimCaches } from './owner/disk-limit.ts';
import { OwnerPolicy } from './owner/owner-policy.ts';
import { pauseReason } from './pause-checks.ts';
import { offerOf } from './tasks/agent-profile.ts';
import { type DeviceSlot, Workload } from './tasks/device-slots.ts';
import { runTask } from './tasks/run-task.ts';

/** How soon a paused agent checks again whether it may work. */
const PAUSED_SECONDS = 5;

export interface AgentSettings extends JoinOptions {
  context: AgentContext;
  /** Resolves when a lab that starts together with this agent is ready for it. */
  labIsReady?: Promise<unknown>;
  onJoined: () => void;
}

interface Agent extends AgentSettings {
  ownerPolicy: OwnerPolicy;
}

/** Joins a lab and does its tasks, one on each GPU. Rejects with the signal's reason when stopped. */
export async function runAgent(settings: AgentSettings): Promise<never> {
  const workload = new Workload();
  const ownerPolicy = new OwnerPolicy(settings.context, settings.logger);
  const leaving = new AbortController();
  try {
    const signal = AbortSignal.any([settings.signal, leaving.signal]);
    return await serve({ ...settings, ownerPolicy, signal }, workload);
  } finally {
    leaving.abort(new LabError('The agent has left the lab.'));
    await Promise.all([workload.untilEmpty(), ownerPolicy.idleBuilder.stop()]);
  }
}

async function serve(settings: Agent, workload: Workload): Promise<never> {
  const { context, url, logger, signal } = settings;
  const inventory = { ...context, logger, signal };
  const hasGpus = context.sharing?.role !== 'builds';
  let devices = hasGpus ? await firstDevices(inventory) : [];
  let pause = await checkPause(settings, null);
  const firstOffer = await offerOf(context, { devices, pause, leases: [] });
  await settings.labIsReady;
  const joined = await joinLab(settings, firstOffer);
  const { connection } = joined;
  logger.info({ url, devices: devices.map(({ name }) => name) }, 'waiting for tasks');
  settings.onJoined();

  const natives = new NativeSender(context.sharing?.nativeParts ?? new Map(), {
    ...settings,
    connection,
  });
  let { reply } = joined;
  while (true) {
    const lease = reply?.lease;
    if (lease) workload.start(lease, devices, (slot) => work(settings, connection, lease, slot));
    settings.ownerPolicy.idleBuilder.consider(reply?.idleBuild, connection);
    if (reply?.check) await settings.ownerPolicy.idleBuilder.stop();
    await answerCheck(connection, context, reply?.check, signal);
    if (reply?.nativeParts) await natives.sendBeyond(reply.nativeParts);
    await workload.untilRoom(devices, context.owner.tasks ?? Infinity, Boolean(reply?.nativeParts));
    signal.throwIfAborted();
    pause = await checkPause(settings, pause);
    if (hasGpus && !pause) devices = await refreshDevices(inventory, devices);
    const offer = await offerOf(context, { devices, pause, leases: workload.leases });
    const seconds = pause ? PAUSED_SECONDS : LONG_POLL_SECONDS;
    reply = await poll(connection, offer, seconds, signal).catch((error: unknown) => {
      throw explainRefusal(error);
    });
  }
}

async function checkPause(
  { context, logger, signal }: AgentSettings,
  before: string | null,
): Promise<string | null> {
  const pause = await pauseReason(context.pauseChecks, signal);
  if (pause !== before) logger.info({ reason: pause ?? undefined }, pause ? 'paused' : 'resumed');
  return pause;
}

/** Does one task, and tidies up after it. Never rejects. */
async function work(
  { context, ownerPolicy, logger, signal }: Agent,
  connection: AgentConnection,
  lease: Lease,
  { device, vacated }: DeviceSlot,
): Promise<void> {
  const perform = async (assignment: JobAssignment): Promise<void> => {
    await vacated;
    const run = lease.supply?.buildsOnly ? buildForOthers : performJob;
    await ownerPolicy.runTask({ jobId: lease.jobId, device }, assignment, run);
  };
  await runTask({ connection, lease, perform, stop: signal });
  // After a task, so that a machine which was long idle keeps what that task has just used.
  try {
    await dropStaleCaches(context, Date.now());
    await trimCaches(context, signal);
  } catch (error) {
    logger.warn({ reason: messageOf(error) }, 'cannot drop old caches');
  }
}
