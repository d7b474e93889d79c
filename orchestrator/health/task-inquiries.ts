import { placeOf } from '../../core/planning/placement.ts';
import { markTaskJudging, requeueTask, updateTasks } from '../runs/task-state.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt, InquiryKind, Prisma } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';

// An inquiry is what a task waits for before it counts: a peer's second opinion, its host's return
// (`absence`), a search for the case that took the host down, or a quarantined device's retrial.

/** Inquiries of a task that has ended or was cancelled are over too. */
export const OPEN_INQUIRY = {
  task: { state: { in: ['queued', 'leased', 'judging'] } },
} satisfies Prisma.InquiryWhereInput;

/** Inquiries whose attempts run a spec of their own in place of the job's. */
export const ASIDES = { kind: { in: ['opinion', 'search'] } } satisfies Prisma.InquiryWhereInput;

const JOB = { omit: { result: true }, include: { run: true } } satisfies Prisma.JobDefaultArgs;
export type JobOfTask = Prisma.JobGetPayload<typeof JOB>;

export function jobOfTask(tx: Transaction, taskId: string): Promise<JobOfTask> {
  return tx.job.findFirstOrThrow({ where: { tasks: { some: { id: taskId } } }, ...JOB });
}

export function latestAttemptOf(tx: Transaction, taskId: string): Promise<Attempt> {
  return tx.attempt.findFirstOrThrow({ where: { taskId }, orderBy: { fence: 'desc' } });
}

/** Queues a locked task for an inquiry, in place of any that it had. */
export async function setInquiry(
  tx: Transaction,
  taskId: string,
  kind: InquiryKind,
  { spec, content }: Pick<Prisma.InquiryCreateInput, 'spec' | 'content'>,
): Promise<void> {
  await endInquiry(tx, taskId, 'queued');
  await tx.inquiry.create({ data: storable({ taskId, kind, spec, content }) });
}

export async function endInquiry(
  tx: Transaction,
  taskId: string,
  state: 'queued' | 'judging',
): Promise<void> {
  await tx.inquiry.deleteMany({ where: { taskId } });
  await (state === 'queued' ? requeueTask : markTaskJudging)(tx, taskId);
}

export async function nameOfAgent(tx: Transaction, { agentId: id }: Attempt): Promise<string> {
  return (await tx.agent.findUniqueOrThrow({ where: { id }, select: { name: true } })).name;
}

/** Keeps the rest of its task off the attempt's device. */
export async function avoidDevice(tx: Transaction, attempt: Attempt): Promise<void> {
  await updateTasks(tx, { id: attempt.taskId }, { avoid: { push: placeOf(attempt) }, only: null });
}

const NO_OPINION = 'No other device of this class could give a second opinion.';

/**
 * Sends the first attempt of a locked task back to the judge. With this note, no peer is asked
 * again.
 */
export async function acceptFirstAttempt(
  tx: Transaction,
  taskId: string,
  note = NO_OPINION,
): Promise<void> {
  const { id } = await firstAttemptOf(tx, taskId);
  await tx.attempt.update({ where: { id }, data: { secondOpinion: note } });
  await endInquiry(tx, taskId, 'judging');
}

export function firstAttemptOf(tx: Transaction, taskId: string): Promise<Attempt> {
  return tx.attempt.findFirstOrThrow({ where: { taskId, ending: 'completed', isAside: false } });
}

/**
 * Leaves out the tasks that wait while the lab finds out what took a machine down, since any of
 * them may hold the same case. Untrusted code must not stall others, so it blocks only its own run.
 */
export async function notBlockedByOutage(db: Transaction): Promise<Prisma.TaskWhereInput> {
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
