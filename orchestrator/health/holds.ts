import type { Transaction } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { OPEN_INQUIRY } from './task-inquiries.ts';

/**
 * Leaves out the tasks that wait while the lab finds out what took a machine down, since any of
 * them may hold the same case. Hostile code must not stall others, so it holds only its own run.
 */
export async function notHeld(db: Transaction): Promise<Prisma.TaskWhereInput> {
  const run = { select: { id: true, repositoryName: true, trust: true } };
  const inquiries = await db.inquiry.findMany({
    where: { kind: { in: ['absence', 'search'] }, ...OPEN_INQUIRY },
    select: { task: { select: { job: { select: { class: true, run } } } } },
  });
  if (inquiries.length === 0) return {};
  const held = inquiries.map(({ task: { job } }) => {
    const { id, repositoryName, trust } = job.run;
    return { class: job.class, run: trust === 'trusted' ? { repositoryName } : { id } };
  });
  return {
    OR: [{ inquiry: { kind: 'search' } }, { job: { class: null } }, { job: { NOT: held } }],
  };
}
