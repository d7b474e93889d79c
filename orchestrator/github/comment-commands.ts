import { InputError } from '../../core/errors.ts';
import { type CommentCommand, parseCommand } from '../../core/github/comment-command.ts';
import type { GithubEventOf } from '../../core/github/events.ts';
import { surelyMeans } from '../../core/github/trust.ts';
import type { Lab } from '../lab.ts';
import { storable } from '../store/storable-json.ts';
import type { EventContext } from './incoming-events.ts';
import { canWrite } from './permissions.ts';
import { type OpenPull, startPull, syncPull } from './pull-requests.ts';
import { cancelRuns, updateSubject } from './watched-refs.ts';

type CommandEvent = GithubEventOf<'command'>;

/** Anyone may comment, so a command from someone without write access gets not even a reply. */
export async function handleCommand(lab: EventContext, event: CommandEvent): Promise<void> {
  if (!(await canWrite(lab.client, event.by))) return;
  const open = await syncPull(lab, event.number);
  if (!open) return;
  let reply: string | null = null;
  try {
    await runCommand(lab, open, event, parseCommand(event.line));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    reply = storable(`The command of \`${event.by}\` was not carried out. ${error.message}`);
  }
  const isLatest = event.commentId >= open.subject.commandId;
  await updateSubject(lab, open.subject, isLatest ? { commandId: event.commentId, reply } : {});
}

async function runCommand(
  lab: EventContext,
  open: OpenPull,
  event: CommandEvent,
  command: CommentCommand,
): Promise<void> {
  const { commentId: commandId, line, by } = event;
  switch (command.name) {
    case 'run': {
      // Comments are numbered in the order that they were written, whatever order they came in.
      if (commandId < open.subject.cancelId) return;
      if (await lab.db.report.count({ where: { commandId } })) return;
      const experiment = command.experiment && { ...command.experiment, command: line, by };
      return startPull(lab, open, { commandId, experiment: experiment ?? undefined });
    }
    case 'cancel':
      return cancel(lab, open, event);
    case 'approve':
      await decide(lab, open, event, { ...command, reason: '' });
      await syncPull(lab, event.number);
      return;
    case 'accept':
      return decide(lab, open, event, command);
  }
}

/** Stops what had been asked for by the time of the comment, and nothing later. */
async function cancel(
  lab: Lab,
  { subject }: OpenPull,
  { commentId, at }: CommandEvent,
): Promise<void> {
  const { db } = lab;
  const endOfSecond = new Date(Date.parse(at) + 1000);
  await cancelRuns(lab, subject, {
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
  event: CommandEvent,
  { name: kind, sha: named, reason }: { name: 'approve' | 'accept'; sha: string; reason: string },
): Promise<void> {
  const { sha } = pull.head;
  const at = new Date(event.at);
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
    data: { subjectId: subject.id, sha, kind, by: event.by, reason, at },
    skipDuplicates: true,
  });
}
