import { configSchema } from '../../core/config/config.ts';
import type { NoRunReason } from '../../core/github/commit-report.ts';
import { admit } from '../../core/github/trust.ts';
import type { Subject } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';
import type { EventContext } from './incoming-events.ts';
import { type PullRequest, provenanceOf } from './permissions.ts';
import { sourcesOfPull } from './run-sources.ts';
import { type ManualRequest, startReport } from './start-run.ts';
import { currentReport, problemSchema, subjectNamed, updateSubject } from './watched-refs.ts';

/** A pull request as it stands now. */
export interface OpenPull {
  subject: Subject;
  pull: PullRequest;
}

/** Makes the lab's runs agree with a pull request's present state. Null when it is closed. */
export async function syncPull(lab: EventContext, number: number): Promise<OpenPull | null> {
  const open = await fetchPull(lab, number);
  const closed = open.pull.state !== 'open';
  if (!closed && (await needsRun(lab, open))) await startPull(lab, open);
  await updateSubject(lab, open.subject, { closed });
  return closed ? null : open;
}

async function fetchPull({ db, client }: EventContext, number: number): Promise<OpenPull> {
  const { data: pull } = await client.rest.pulls.get({ ...client.where, pull_number: number });
  return { pull, subject: await subjectNamed(db, client.name, `pull/${number}`, number) };
}

async function needsRun(lab: EventContext, { subject, pull }: OpenPull): Promise<boolean> {
  const current = await currentReport(lab.db, subject);
  if (current?.sha !== pull.head.sha || current.baseBranch !== pull.base.ref) return true;
  if (problemSchema.safeParse(current.problem).data?.retrying) return true;
  if (current.run?.state === 'cancelled') return subject.closed;
  if (current.run?.state !== 'awaitingApproval') return false;
  // It may have been approved since, or a late delivery may have told who pushed it.
  const { trust } = configSchema.parse(current.run.config);
  return admit(await provenanceOf(lab, pull), trust) !== 'awaiting-approval';
}

export async function startPull(
  lab: EventContext,
  { subject, pull }: OpenPull,
  request?: ManualRequest,
): Promise<void> {
  const commit = { sha: pull.head.sha, baseBranch: pull.base.ref };
  await startReport(lab, {
    subject,
    ...commit,
    trigger: request?.commandId ? 'command' : 'pull-request',
    about: { pull: pull.number, branch: pull.head.ref, author: pull.user.login, title: pull.title },
    request,
    sources: () => sourcesOfPull(lab, { number: pull.number, ...commit }),
    admission: async (config) => admit(await provenanceOf(lab, pull), config.trust),
  });
}

/** Says why a pull request has no run yet. Its required check would otherwise just be missing. */
export async function reportDelay(
  lab: EventContext,
  number: number,
  reason: string,
): Promise<void> {
  const { subject, pull } = await fetchPull(lab, number);
  const commit = { sha: pull.head.sha, baseBranch: pull.base.ref };
  const current = await currentReport(lab.db, subject);
  if (current?.sha === commit.sha && current.baseBranch === commit.baseBranch) return;
  const message = `The lab has a fault, and goes on trying. ${reason}`;
  const problem = { message, inHead: false, retrying: true } satisfies NoRunReason;
  const createdAt = new Date(lab.github.now());
  await lab.db.report.create({
    data: { subjectId: subject.id, createdAt, ...storable({ ...commit, problem }) },
  });
  await updateSubject(lab, subject);
}
