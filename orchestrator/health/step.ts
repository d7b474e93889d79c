import type { Lab } from '../lab.ts';
import { lockTask } from '../runs/finish.ts';
import { databaseTime, later } from '../store/database.ts';
import { loadEvidence } from '../store/evidence.ts';
import { judgeSearchAttempt } from './fatal-case-search.ts';
import { reviewAbsence } from './host-outages.ts';
import { weighStrikes } from './quarantine.ts';
import { judgeRetrial } from './retrials.ts';
import { judgeSecondOpinion } from './second-opinions.ts';
import { acceptFirstAttempt, latestAttemptOf, OPEN_INQUIRY } from './task-inquiries.ts';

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

const HEARINGS = { opinion: judgeSecondOpinion, search: judgeSearchAttempt, retrial: judgeRetrial };

/** The judging step of a task that was on an inquiry. False if it was on none. */
export async function judgeInquiry(lab: Lab, taskId: string): Promise<boolean> {
  const inquiry = await lab.db.inquiry.findFirst({ where: { taskId, task: { state: 'judging' } } });
  if (!inquiry || inquiry.kind === 'absence') return false;
  const hear = HEARINGS[inquiry.kind];
  const attempt = await latestAttemptOf(lab.db, taskId);
  const evidence = await loadEvidence(lab.db, attempt.id);
  await lab.db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    const isUnheard = await tx.inquiry.count({ where: { taskId, since: inquiry.since } });
    if (task?.state !== 'judging' || task.fence !== attempt.fence || !isUnheard) return;
    await hear(tx, inquiry, attempt, evidence);
  });
  lab.send('judging', taskId);
  lab.send('health');
  lab.send('dispatch');
  return true;
}
