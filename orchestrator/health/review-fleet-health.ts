import type { Lab } from '../lab.ts';
import { lockTask } from '../runs/task-state.ts';
import { databaseTime, later } from '../store/database.ts';
import { reviewAbsence } from './host-outages.ts';
import { weighStrikes } from './quarantine.ts';
import { acceptFirstAttempt, OPEN_INQUIRY } from './task-inquiries.ts';

/** A peer may be out of sight for a moment between two tasks. */
const PEER_GRACE_SECONDS = 5;

export async function requestHealth({ db, send }: Lab): Promise<void> {
  const isDue =
    (await db.inquiry.count({
      where: { kind: { in: ['opinion', 'absence'] }, ...OPEN_INQUIRY },
    })) || (await db.strike.count({ where: { weighed: false } }));
  if (isDue) send('health');
}

/** The health step: quarantines for strikes, and ends the waits for peers and hosts that don't come. */
export async function reviewFleetHealth(lab: Lab): Promise<void> {
  const { db } = lab;
  await weighStrikes(lab);
  const select = { taskId: true };
  for (const { taskId } of await db.inquiry.findMany({
    where: { kind: 'absence', ...OPEN_INQUIRY },
    select,
  })) {
    await reviewAbsence(lab, taskId);
  }
  const strandedSince = { lte: later(await databaseTime(db), -PEER_GRACE_SECONDS) };
  const unheard = { kind: 'opinion', task: { state: 'queued', strandedSince } } as const;
  for (const { taskId } of await db.inquiry.findMany({ where: unheard, select })) {
    await db.$transaction(async (tx) => {
      await lockTask(tx, taskId);
      if (await tx.inquiry.count({ where: { taskId, ...unheard } }))
        await acceptFirstAttempt(tx, taskId);
    });
  }
}
