import type { Lab } from '../lab.ts';
import { lockTask } from '../runs/finish.ts';
import { databaseTime } from '../store/database.ts';
import { lockAttempt } from '../store/transaction-locks.ts';
import { endAttempt } from './end-attempt.ts';

/** The expiry step: takes a task from an agent that has gone silent. */
export async function expireLease(lab: Lab, id: string): Promise<void> {
  const expired = await lab.db.$transaction(async (tx) => {
    const attempt = await tx.attempt.findUnique({ where: { id }, include: { agent: true } });
    if (!attempt) return false;
    await lockTask(tx, attempt.taskId);
    // A heartbeat may have come since the hint was sent.
    await lockAttempt(tx, id);
    const overdue = { id, ending: null, expiresAt: { lte: await databaseTime(tx) } };
    if (!(await tx.attempt.count({ where: overdue }))) return false;
    await endAttempt(tx, id, 'lost', `Agent ${attempt.agent.name} went silent.`);
    return true;
  });
  if (!expired) return;
  lab.log.warn({ leaseId: id }, 'A lease expired');
  lab.send('dispatch');
}
