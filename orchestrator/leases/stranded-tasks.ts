import prettyMilliseconds from 'pretty-ms';
import { describeSelector, selectorSchema } from '../../core/devices/selector.ts';
import {
  byClass,
  type ConnectedDevice,
  canTake,
  type QueuedTask,
} from '../../core/planning/assign-tasks.ts';
import { type BuildDemand, buildBlockerOf } from '../../core/planning/build-assignments.ts';
import { unjudged } from '../../core/protocol/result.ts';
import { acceptFirstAttempt, jobOfTask } from '../health/task-inquiries.ts';
import type { Lab } from '../lab.ts';
import { giveUpTask } from '../runs/finish-task.ts';
import { lockTask, updateTasks } from '../runs/task-state.ts';
import { databaseTime, later } from '../store/database.ts';
import type { Task } from '../store/generated/client.ts';
import { hintTask } from '../store/live-updates.ts';

export type StrandedTask = QueuedTask &
  Pick<Task, 'awaitsDrained' | 'pause'> & { noBuild?: string };

const UNHINDERED = { drained: false, pause: null, fitness: 'fit' } as const;

/** The tasks that no connected device can take, each with what keeps one from it. */
export function strandedAmong(tasks: QueuedTask[], devices: ConnectedDevice[]): StrandedTask[] {
  const ofClass = byClass(devices);
  return tasks
    .filter((task) => !ofClass(task).some((device) => canTake(task, device)))
    .map((task) => {
      const fit = ofClass(task).filter((it) => canTake(task, { ...it, ...UNHINDERED }));
      const held = fit.find(({ drained }) => !drained);
      const pause = held ? (held.pause ?? 'the lab has quarantined it') : null;
      return { ...task, awaitsDrained: fit.some(({ drained }) => drained), pause };
    });
}

/** Times the queued tasks that no connected device can take, and ends those that waited in vain. */
export async function watchStranded(lab: Lab, stranded: StrandedTask[]): Promise<void> {
  const { db, settings } = lab;
  const now = await databaseTime(db);
  const byId = new Map(stranded.map((task) => [task.id, task]));
  const ids = [...byId.keys()];
  const timed = await db.task.findMany({
    where: { state: 'queued', OR: [{ id: { in: ids } }, { strandedSince: { not: null } }] },
  });
  // One row at a time, so as not to deadlock with a transaction that holds a run's lock.
  for (const { id, strandedSince, awaitsDrained, pause } of timed) {
    const where = { id, state: 'queued' } as const;
    const task = byId.get(id);
    if (!task) await updateTasks(db, where, { strandedSince: null });
    else if (!strandedSince || awaitsDrained !== task.awaitsDrained || pause !== task.pause) {
      const hindrance = { awaitsDrained: task.awaitsDrained, pause: task.pause };
      await updateTasks(db, where, { strandedSince: strandedSince ?? now, ...hindrance });
      await hintTask(db, id);
    }
    if (task && strandedSince && later(strandedSince, settings.deviceWaitSeconds) <= now) {
      await giveUp(lab, task);
    }
  }
}

async function giveUp(lab: Lab, task: StrandedTask): Promise<void> {
  const { db, settings } = lab;
  const wait = prettyMilliseconds(settings.deviceWaitSeconds * 1000, { verbose: true });
  await db.$transaction(async (tx) => {
    const locked = await lockTask(tx, task.id);
    if (locked?.state !== 'queued' || !locked.strandedSince) return;
    if (await tx.inquiry.count({ where: { taskId: task.id, kind: 'opinion' } }))
      return acceptFirstAttempt(tx, task.id);
    const failures = await tx.attempt.findMany({
      where: { taskId: task.id, reason: { not: null } },
      orderBy: { fence: 'asc' },
    });
    const notes = failures.map((attempt) => `An attempt ended early. ${attempt.reason}`);
    const { selector } = await jobOfTask(tx, task.id);
    const reason = whyNeverTaken(task, wait, describeSelector(selectorSchema.parse(selector)));
    await giveUpTask(lab, tx, task.id, { ...unjudged(reason), notes });
  });
}

function whyNeverTaken(task: StrandedTask, wait: string, wanted: string): string {
  const { class: name, trust, awaitsDrained, pause } = task;
  if (name === null)
    return `No enrolled device fits this target, and none enrolled within ${wait}. It wants ${wanted}.`;
  if (task.noBuild) return `Nothing could build this job for ${wait}: ${task.noBuild}.`;
  if (pause) return `The devices of class "${name}" were paused or away for ${wait}: ${pause}`;
  if (awaitsDrained) return `The devices of class "${name}" were drained or away for ${wait}.`;
  return trust === 'untrusted'
    ? `No device of class "${name}" whose agent takes untrusted work was connected for ${wait}.`
    : `No device of class "${name}" was connected for ${wait}.`;
}

/** The tasks that a device could take, if anything in the lab could build for it. */
export function unbuildableAmong(demands: BuildDemand[]): StrandedTask[] {
  return demands.flatMap((demand) => {
    const blocker = buildBlockerOf(demand);
    if (!blocker?.isHopeless) return [];
    return { ...demand.task, awaitsDrained: false, pause: null, noBuild: blocker.reason };
  });
}
