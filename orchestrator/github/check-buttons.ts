import type { GithubEventOf } from '../../core/github/events.ts';
import { startBranch } from './branches.ts';
import type { EventContext } from './incoming-events.ts';
import { canWrite } from './permissions.ts';
import { startPull, syncPull } from './pull-requests.ts';
import { CHECKED, currentReport, isOver, updateSubject } from './watched-refs.ts';

/** A button belongs to one report, so it does nothing once that report has been replaced. */
export async function handleButton(
  lab: EventContext,
  { action, sha, check, by, withToken }: GithubEventOf<'button'>,
): Promise<void> {
  const { db } = lab;
  const report = await db.report.findFirst({
    where: {
      id: check?.split('/')[0],
      sha,
      subject: { repositoryName: lab.client.name },
      ...CHECKED,
    },
    orderBy: { id: 'desc' },
    include: { subject: true },
  });
  if (!report || !(withToken || (await canWrite(lab.client, by)))) return;
  const { subject } = report;
  if (action === 'approve') {
    const at = new Date(lab.github.now());
    await db.decision.createMany({
      data: { subjectId: subject.id, sha, kind: 'approve', by, reason: '', at },
      skipDuplicates: true,
    });
  }
  const open = subject.pull === null ? null : await syncPull(lab, subject.pull);
  const current = await currentReport(db, subject);
  if (action === 'approve' || current?.id !== report.id) return;
  // A request for the whole suite names no report, and its repeat finds the new run under way.
  if (!check && !isOver(current)) return;
  if (open) await startPull(lab, open, {});
  else if (subject.pull === null && !subject.closed) {
    await startBranch(lab, subject, sha, {});
  }
  await updateSubject(lab, subject);
}
