import { configSchema } from '../../core/config/config.ts';
import { admit } from '../../core/github/trust.ts';
import type { Access } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import type { Subject } from '../store/generated/client.ts';
import { isDelayed } from './delays.ts';
import { type Pull, provenanceOf } from './permissions.ts';
import { sourcesOfPull } from './run-sources.ts';
import { type Request, startReport } from './start-run.ts';
import { currentReport, type ReportWithRun, subjectNamed, tidy } from './watched-refs.ts';

/** A pull request as it stands now. */
export interface OpenPull {
  subject: Subject;
  pull: Pull;
}

/** Makes the lab's runs agree with a pull request's present state. Null when it is closed. */
export async function lookAtPull(
  lab: Lab,
  access: Access,
  number: number,
): Promise<OpenPull | null> {
  const { data: pull } = await access.rest.pulls.get({ ...access.where, pull_number: number });
  const subject = await subjectNamed(lab.db, access.name, `pull/${number}`, number);
  const closed = pull.state !== 'open';
  const open = { subject, pull };
  if (!closed && (await needsRun(lab, access, open))) await startPull(lab, access, open);
  await tidy(lab, subject, { closed });
  return closed ? null : open;
}

async function needsRun(lab: Lab, access: Access, { subject, pull }: OpenPull): Promise<boolean> {
  const current = await currentReport(lab.db, subject);
  if (current?.sha !== pull.head.sha || current.baseBranch !== pull.base.ref) return true;
  if (isDelayed(current)) return true;
  if (current.run?.state === 'cancelled') return subject.closed;
  if (current.run?.state !== 'awaitingApproval') return false;
  // It may have been approved since, or a late delivery may have told who pushed it.
  const { trust } = configSchema.parse(current.run.config);
  return admit(await provenanceOf(lab, access, pull), trust) !== 'awaiting-approval';
}

export async function startPull(
  lab: Lab,
  access: Access,
  { subject, pull }: OpenPull,
  request?: Request,
): Promise<void> {
  const commit = { sha: pull.head.sha, baseBranch: pull.base.ref };
  await startReport(lab, {
    subject,
    ...commit,
    trigger: request?.commandId ? 'command' : 'pull-request',
    about: { pull: pull.number, branch: pull.head.ref, author: pull.user.login, title: pull.title },
    parentId: runOf(await currentReport(lab.db, subject), commit.sha),
    request,
    sources: () => sourcesOfPull(lab, access, { number: pull.number, ...commit }),
    admission: async (config) => admit(await provenanceOf(lab, access, pull), config.trust),
  });
}

function runOf(report: ReportWithRun | null, sha: string): string | null {
  return report?.sha === sha ? report.runId : null;
}
