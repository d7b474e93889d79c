import { InputError } from '../../core/errors.ts';
import { type Command, parseCommand } from '../../core/github/command.ts';
import type { EventOf } from '../../core/github/events.ts';
import { surelyMeans } from '../../core/github/trust.ts';
import type { Access } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import { storable } from '../store/storable.ts';
import { canWrite } from './permissions.ts';
import { lookAtPull, type OpenPull, startPull } from './pull-requests.ts';
import { cancelRuns, tidy } from './watched-refs.ts';

type Said = EventOf<'command'>;

/** Anyone may comment, so a command from someone without write access gets not even a reply. */
export async function obeyCommand(lab: Lab, access: Access, said: Said): Promise<void> {
  if (!(await canWrite(access, said.by))) return;
  const open = await lookAtPull(lab, access, said.number);
  if (!open) return;
  let reply: string | null = null;
  try {
    await carryOut(lab, access, open, said, parseCommand(said.line));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    reply = storable(`The command of \`${said.by}\` was not carried out. ${error.message}`);
  }
  const isLatest = said.commentId >= open.subject.commandId;
  await tidy(lab, open.subject, isLatest ? { commandId: said.commentId, reply } : {});
}

async function carryOut(
  lab: Lab,
  access: Access,
  open: OpenPull,
  said: Said,
  command: Command,
): Promise<void> {
  const { commentId: commandId, line, by } = said;
  switch (command.name) {
    case 'run': {
      // Comments are numbered in the order that they were written, whatever order they came in.
      if (commandId < open.subject.cancelId) return;
      if (await lab.db.report.count({ where: { commandId } })) return;
      const experiment = command.experiment && { ...command.experiment, command: line, by };
      return startPull(lab, access, open, { commandId, experiment: experiment ?? undefined });
    }
    case 'cancel':
      return cancel(lab, open, said);
    case 'approve':
      await decide(lab, open, said, { ...command, reason: '' });
      await lookAtPull(lab, access, said.number);
      return;
    case 'accept':
      return decide(lab, open, said, command);
  }
}

/** Stops what had been asked for by the time of the comment, and nothing later. */
async function cancel({ db }: Lab, { subject }: OpenPull, { commentId, at }: Said): Promise<void> {
  const endOfSecond = new Date(Date.parse(at) + 1000);
  await cancelRuns(db, subject, {
    run: { state: { in: ['queued', 'running'] } },
    OR: [{ commandId: { lt: commentId } }, { commandId: null, createdAt: { lt: endOfSecond } }],
  });
  await db.subject.updateMany({
    where: { id: subject.id, cancelId: { lt: commentId } },
    data: { cancelId: commentId },
  });
}

/** Puts a decision on record, for the head commit alone. */
async function decide(
  { db }: Lab,
  { subject, pull }: OpenPull,
  said: Said,
  { name: kind, sha: named, reason }: { name: 'approve' | 'accept'; sha: string; reason: string },
): Promise<void> {
  const { sha } = pull.head;
  const at = new Date(said.at);
  const reports = await db.report.findMany({
    where: { subjectId: subject.id },
    orderBy: { id: 'asc' },
  });
  const lastOther = reports.findLastIndex((report) => report.sha !== sha);
  const seenAt = reports[lastOther + 1]?.createdAt;
  if (
    !seenAt ||
    !surelyMeans({ sha: named, at }, { sha, seenAt, replacesAnother: lastOther >= 0 })
  ) {
    const again = `/vklab ${kind} ${sha}${reason && ' REASON'}`;
    throw new InputError(
      `The head commit may not be the one that was meant. If it is, name it: \`${again}\`.`,
    );
  }
  await db.decision.createMany({
    data: { subjectId: subject.id, sha, kind, by: said.by, reason, at },
    skipDuplicates: true,
  });
}
