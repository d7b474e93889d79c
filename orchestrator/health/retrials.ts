import * as z from 'zod';
import { agentProfileSchema } from '../../core/api/lease.ts';
import { runRequestSchema } from '../../core/api/requests.ts';
import { configSchema } from '../../core/config/config.ts';
import { classOf } from '../../core/devices/classes.ts';
import { passesRetrial, retrialOfJob, retrialSchema } from '../../core/health/retrials.ts';
import { type DeviceKey, placeOf } from '../../core/planning/placement.ts';
import type { Fitness } from '../../core/protocol/health.ts';
import { type Evidence, jobSpecSchema } from '../../core/suites/schemas.ts';
import { deviceKeyOf, endQuarantine, requestCheckAtOnce } from '../fleet/device-health.ts';
import { type AllowedRepositories, reaches } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { finishTask } from '../runs/finish-task.ts';
import { submitRun } from '../runs/submit.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt, Inquiry, Prisma } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';
import { recentStrikes } from './strikes.ts';
import { jobOfTask, OPEN_INQUIRY } from './task-inquiries.ts';

/** The strike that a retrial repeats, which its inquiry stores with it. */
const retriedStrikeSchema = z.object({ strikeId: z.string().optional() });

/**
 * The strikes that a device had when it was quarantined. They don't expire during the quarantine.
 */
async function strikesToRetry(
  tx: Transaction,
  device: DeviceKey,
): Promise<Prisma.StrikeWhereInput> {
  const chart = await tx.chart.findFirst({ where: deviceKeyOf(device) });
  return { ...deviceKeyOf(device), ...recentStrikes(chart?.quarantinedAt ?? new Date()) };
}

export async function awaitsRetrial(tx: Transaction, device: DeviceKey): Promise<boolean> {
  const task = { ...OPEN_INQUIRY.task, only: placeOf(device) };
  return (await tx.inquiry.count({ where: { kind: 'retrial', task } })) > 0;
}

/** The latest that is under way or has run, since the device was quarantined. */
export async function latestRetrial(
  db: Transaction,
  reach: AllowedRepositories,
  device: DeviceKey,
  quarantinedAt: Date,
): Promise<Fitness['retrial']> {
  const hasRun = { state: 'done', attempts: { some: {} } } as const;
  const task = { only: placeOf(device), OR: [OPEN_INQUIRY.task, hasRun] };
  const inquiry = await db.inquiry.findFirst({
    where: { kind: 'retrial', since: { gte: quarantinedAt }, task },
    orderBy: { since: 'desc' },
  });
  if (!inquiry) return null;
  const { id, verdict, run } = await jobOfTask(db, inquiry.taskId);
  const { strikeId = '' } = retriedStrikeSchema.parse(inquiry.content);
  const ending = (await db.strike.count({ where: { id: strikeId } })) > 0 ? 'failed' : 'passed';
  return {
    at: inquiry.since.toISOString(),
    outcome: verdict ? ending : 'running',
    jobId: reaches(reach, run.repositoryName) ? id : null,
  };
}

/**
 * Has a quarantined device repeat what gave it its latest strike, as a run of its own. The check
 * alone would let it back in to fail the same again. False if it has no strike.
 */
export async function startRetrial(lab: Lab, device: DeviceKey): Promise<boolean> {
  if (await awaitsRetrial(lab.db, device)) return true;
  const strike = await lab.db.strike.findFirst({
    where: await strikesToRetry(lab.db, device),
    orderBy: { id: 'desc' },
    include: { agent: true, job: { omit: { result: true }, include: { run: true } } },
  });
  if (!strike) return false;
  const { agent, job } = strike;
  const retrial = strike.retrial
    ? retrialSchema.parse(strike.retrial)
    : retrialOfJob(jobSpecSchema.parse(job.spec), job.verdict);
  const { spec } = retrial;
  const { target, suite, lineage, twin, run: parent } = job;
  // A new driver may be what cured it, and has given it another class.
  const { host, devices } = agentProfileSchema.parse(agent.profile);
  const own = devices.find(({ id }) => id === device.deviceId);
  const columns = { target, suite, lineage, twin, class: own ? classOf(own, host) : job.class };
  const inquiry = {
    create: { kind: 'retrial' as const, content: { ...retrial, strikeId: strike.id } },
  };
  const tasks = { create: { only: placeOf(device), inquiry } };
  const request = runRequestSchema.parse({
    repository: parent.repositoryName,
    base: spec.base,
    head: spec.head,
    about: { commit: null, title: `Retrial of the quarantined device of ${agent.name}` },
  });
  await submitRun(lab, request, {
    trigger: 'api',
    config: configSchema.parse(parent.config),
    alongside: async (tx, runId) => {
      const selector = job.selector ?? {};
      await tx.job.create({ data: { runId, ...columns, selector, spec, required: true, tasks } });
    },
  });
  return true;
}

/** Ends a retrial's locked task. The device may be faulty, so the lab learns nothing from it. */
export async function judgeRetrial(
  lab: Lab,
  tx: Transaction,
  { taskId, content }: Inquiry,
  attempt: Attempt,
  evidence: Evidence[],
): Promise<void> {
  const retrial = retrialSchema.parse(content);
  const judgement = lab.judge(retrial.spec, evidence);
  await finishTask(lab, tx, taskId, { result: judgement.result, evidence, learnt: {} });
  if (!passesRetrial(retrial, judgement, evidence)) return;
  const { strikeId } = retriedStrikeSchema.parse(content);
  if (strikeId) await tx.strike.deleteMany({ where: { id: strikeId } });
  await hint(tx, { topic: 'fleet' });
  const left = await tx.strike.count({ where: await strikesToRetry(tx, attempt) });
  await (left > 0 ? requestCheckAtOnce : endQuarantine)(tx, attempt);
}
