import { configSchema } from '../../core/config/config.ts';
import type { Problem } from '../../core/github/report.ts';
import { admit } from '../../core/github/trust.ts';
import type { Access } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import type { Subject } from '../store/generated/client.ts';
import { storable } from '../store/storable.ts';
import { type Pull, provenanceOf } from './permissions.ts';
import { sourcesOfPull } from './run-sources.ts';
import { type Request, startReport } from './start-run.ts';
import { currentReport, problemSchema, subjectNamed, tidy } from './watched-refs.ts';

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
  const open = await fetchPull(lab, access, number);
  const closed = open.pull.state !== 'open';
  if (!closed && (await needsRun(lab, access, open))) await startPull(lab, access, open);
  await tidy(lab, open.subject, { closed });
  return closed ? null : open;
}

async function fetchPull({ db }: Lab, access: Access, number: number): Promise<OpenPull> {
  const { data: pull } = await access.rest.pulls.get({ ...access.where, pull_number: number });
  return { pull, subject: await subjectNamed(db, access.name, `pull/${number}`, number) };
}

async function needsRun(lab: Lab, access: Access, { subject, pull }: OpenPull): Promise<boolean> {
  const current = await currentReport(lab.db, subject);
  if (current?.sha !== pull.head.sha || current.baseBranch !== pull.base.ref) return true;
  if (problemSchema.safeParse(current.problem).data?.retrying) return true;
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
    request,
    sources: () => sourcesOfPull(lab, access, { number: pull.number, ...commit }),
    admission: async (config) => admit(await provenanceOf(lab, access, pull), config.trust),
  });
}

/** Says why a pull request has no run yet. Its required check would otherwise just be missing. */
export async function reportDelay(
  lab: Lab,
  access: Access,
  number: number,
  reason: string,
): Promise<void> {
  const { subject, pull } = await fetchPull(lab, access, number);
  const commit = { sha: pull.head.sha, baseBranch: pull.base.ref };
  const current = await currentReport(lab.db, subject);
  if (current?.sha === commit.sha && current.baseBranch === commit.baseBranch) return;
  const message = `The lab has a fault, and goes on trying. ${reason}`;
  const problem = { message, inHead: false, retrying: true } satisfies Problem;
  const createdAt = new Date(lab.github.now());
  await lab.db.report.create({
    data: { subjectId: subject.id, createdAt, ...storable({ ...commit, problem }) },
  });
  await tidy(lab, subject);
}
