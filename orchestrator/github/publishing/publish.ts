import { createHash } from 'node:crypto';
import { messageOf } from '../../../core/errors.ts';
import type { GithubPost } from '../../../core/github/pending-updates.ts';
import { backoffMs, HOUR_MS, nextWrite } from '../../../core/github/rate-limits.ts';
import { GithubPaused, statusOf } from '../../github-client/backoff.ts';
import type { Lab } from '../../lab.ts';
import { UNFINISHED } from '../../runs/finish.ts';
import type { Post as PostRow } from '../../store/generated/client.ts';
import { duePosts, SUBJECT_PARTS, type SubjectWithReports, unpublished } from './due-posts.ts';
import { issueWrites } from './regression-issues.ts';
import {
  type CountRequest,
  checkWriter,
  commentWriter,
  type PendingWrite,
  type PostWriter,
} from './writers.ts';

/** A pass ends after this long, so that a new verdict never waits behind a long list. */
const PASS_MS = 3000;

/** GitHub will not take it, as with a comment on a locked pull request. This spans an hour. */
const MAX_REFUSALS = 15;

type DuePost = GithubPost & { subject: SubjectWithReports };

/** The publishing step: brings GitHub in line with the database, one write at a time. */
export function publish(lab: Lab, installationId: bigint): Promise<void> {
  const { db, github } = lab;
  return lab.locks.unlessHeld(`publishing/${installationId}`, async () => {
    const where = { id: installationId };
    const installation = await db.installation.findUniqueOrThrow({ where });
    if (Number(installation.pausedUntil) > github.now()) return;
    const times = installation.writtenAt.map(Number).filter((at) => at > github.now() - HOUR_MS);
    const countRequest = async (): Promise<void> => {
      times.push(github.now());
      await db.installation.update({ where, data: { writtenAt: times.map((at) => new Date(at)) } });
    };

    let due = [
      ...(await postWrites(lab, installationId)),
      ...(await issueWrites(lab, installationId)),
    ];
    const openRuns = await db.run.count({
      where: { state: { in: UNFINISHED }, report: { subject: { repository: { installationId } } } },
    });
    const deadline = Date.now() + PASS_MS;
    while (Date.now() < deadline) {
      const next = nextWrite(due, { writtenAt: times, openRuns }, github.now());
      if (!next) return;
      due = due.filter((each) => each !== next);
      try {
        await next.make(countRequest);
      } catch (error) {
        if (!(error instanceof GithubPaused)) await next.scheduleRetry(error);
        return;
      }
    }
    lab.send('publishing', String(installationId));
  });
}

async function postWrites(lab: Lab, installationId: bigint): Promise<PendingWrite[]> {
  const subjects = await lab.db.subject.findMany({
    where: { repository: { installationId, ...lab.github.served }, ...unpublished(lab.db) },
    orderBy: { id: 'asc' },
    include: SUBJECT_PARTS,
  });
  const due: DuePost[] = [];
  for (const subject of subjects) {
    const waiting = subject.posts.filter(({ retryAt }) => Number(retryAt) > lab.github.now());
    // One subject that can't be read must not silence the others.
    const posts = await duePosts(lab, subject).catch((err: unknown) => {
      lab.log.error({ err, subject: subject.name }, 'Could not make a report');
      return [];
    });
    for (const post of posts) {
      if (!waiting.some(({ key }) => key === post.key)) due.push({ ...post, subject });
    }
  }
  return due.map((post) => ({
    urgency: post.urgency,
    make: (countRequest) => write(lab, post, countRequest),
    scheduleRetry: (error) => scheduleRetry(lab, post, error),
  }));
}

async function writerOf({ github, mirrors }: Lab, post: DuePost): Promise<PostWriter> {
  const client = await github.repositoryClient(post.subject.repository);
  if ('check' in post) {
    const { history } = await mirrors.open(client.name);
    return checkWriter(client, history, post.key, post.check);
  }
  const appId = (await github.credentials())?.id;
  return commentWriter(client, Number(post.subject.pull), post.comment, appId);
}

async function write(lab: Lab, post: DuePost, countRequest: CountRequest): Promise<void> {
  const { db, github } = lab;
  const { key, stage, final, subject } = post;
  const writtenAt = new Date(github.now());
  const save = (data: Partial<PostRow>): Promise<PostRow> =>
    db.post.upsert({
      where: { key },
      create: { key, subjectId: subject.id, writtenAt, ...data },
      update: data,
    });
  const writer = await writerOf(lab, post);
  const digest = createHash('sha256').update(writer.content).digest('hex');
  const done = { stage, final, digest, writtenAt, unsure: false, failures: 0, retryAt: null };

  let row = await save({});
  if (row.unsure) row = await save({ ...(await writer.find()), digest: null, unsure: false });
  if (row.digest === digest) {
    await save(done);
    return;
  }
  await countRequest();
  await save({ unsure: true });
  await save({ ...done, ...(await writer.send(row)) });
}

async function scheduleRetry(
  { db, github, log }: Lab,
  post: DuePost,
  error: unknown,
): Promise<void> {
  const { key, stage, final, subject } = post;
  const status = statusOf(error) ?? 500;
  const failures = (subject.posts.find((each) => each.key === key)?.failures ?? 0) + 1;
  const givesUp = status >= 403 && status < 500 && failures >= MAX_REFUSALS;
  const facts = { repository: subject.repositoryName, post: key, reason: messageOf(error) };
  log.warn(facts, givesUp ? 'GitHub keeps refusing a post' : 'A post must wait');
  const retryAt = new Date(github.now() + backoffMs(failures));
  await db.post.updateMany({
    where: { key },
    data: givesUp ? { stage, final, failures: 0 } : { failures, retryAt },
  });
}
