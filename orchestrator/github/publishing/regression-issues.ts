import { createHash } from 'node:crypto';
import { type NoticeSettings, noticeSettingsSchema } from '../../../core/config/notices-section.ts';
import { messageOf } from '../../../core/errors.ts';
import { backoffMs } from '../../../core/github/rate-limits.ts';
import { groupBy } from '../../../core/group-by.ts';
import { duplicateOf, type IssueText, issueMarker, issueOf } from '../../../core/notices/issue.ts';
import { DAY_MS } from '../../../core/retention.ts';
import { statusOf } from '../../github-client/backoff.ts';
import type { RepositoryClient } from '../../github-client/client.ts';
import type { Lab } from '../../lab.ts';
import { describeRegression } from '../../regressions/describe-regressions.ts';
import type { Database } from '../../store/database.ts';
import type { Issue } from '../../store/generated/client.ts';
import type { CountRequest, PendingWrite } from './writers.ts';

/** An issue that GitHub took without answering may need a moment to show in its lists. */
const LEAST_WAIT_MS = 30_000;

/** After this many refusals, as for want of the permission, a try a day is enough. */
const MAX_REFUSALS = 10;

/** The issue was deleted, or moved to another repository. */
const GONE = [404, 410];

/** The writes that would bring an installation's issues in line with the tracked regressions. */
export async function issueWrites(lab: Lab, installationId: bigint): Promise<PendingWrite[]> {
  const due = (await dueIssues(lab)).filter((each) => each.installationId === installationId);
  return due.map((issue) => ({
    urgency: 'issue',
    make: (countRequest) => write(lab, issue, countRequest),
    scheduleRetry: (error) => scheduleRetry(lab, issue, error),
  }));
}

async function write(lab: Lab, due: DueIssue, countRequest: CountRequest): Promise<void> {
  const { db, github } = lab;
  const { regressionId, repositoryName: name, labels } = due;
  const where = { regressionId };
  const save = (data: Partial<Issue>): Promise<Issue> =>
    db.issue.upsert({ where, create: { ...where, ...data }, update: data });
  let known = await save({});
  // Read before the text, so that a change in between leaves the issue due.
  const { updatedAt } = await db.regression.findUniqueOrThrow({ where: { id: regressionId } });
  const text = await textOf(lab, regressionId);
  const client = await github.repositoryClient(
    await db.githubRepository.findUniqueOrThrow({ where: { name } }),
  );
  if (known.number === null && known.askedAt) {
    known = await save({ number: await find(client, regressionId, known.askedAt) });
  }

  const { title, body, closedAs } = text;
  const digest = createHash('sha256').update(`${title}\n${body}`).digest('hex');
  if (known.number === null && !closedAs) {
    await countRequest();
    await save({ askedAt: known.askedAt ?? new Date(github.now()) });
    const { data } = await client.rest.issues.create({ ...client.where, title, body, labels });
    await save({ number: data.number, digest, closed: false });
  } else if (known.number !== null && digest !== known.digest) {
    await countRequest();
    await save({ digest: null });
    await update(client, known.number, known.closed, text);
    await save({ digest, closed: closedAs !== null });
  }
  await save({ toldUpTo: updatedAt, failures: 0, retryAt: null });
}

async function textOf(lab: Lab, id: string): Promise<IssueText> {
  const { db, github } = lab;
  const regression = await describeRegression(lab, id);
  if (regression.id === id) return issueOf(regression, github.settings.publicUrl);
  const home = await db.issue.findUnique({ where: { regressionId: regression.id } });
  return duplicateOf(id, regression, home?.number ?? null);
}

/** The number of an issue that an unanswered request made. */
async function find(
  { rest, paginate, where }: RepositoryClient,
  id: string,
  askedAt: Date,
): Promise<number | null> {
  // The day allows for the difference between two clocks.
  const since = new Date(askedAt.getTime() - DAY_MS).toISOString();
  const issues = await paginate(rest.issues.listForRepo, {
    ...where,
    state: 'all',
    since,
    per_page: 100,
  });
  // Anyone can copy the marker.
  const found = issues.find(
    ({ user, body }) => user?.type === 'Bot' && body?.startsWith(issueMarker(id)),
  );
  return found?.number ?? null;
}

/** The state is sent only when the regression calls for it, so what a person closed stays closed. */
async function update(
  { rest, where }: RepositoryClient,
  number: number,
  wasClosed: boolean,
  { title, body, closedAs }: IssueText,
): Promise<void> {
  const reopening = wasClosed ? ({ state: 'open' } as const) : {};
  const state = closedAs ? ({ state: 'closed', state_reason: closedAs } as const) : reopening;
  try {
    await rest.issues.update({ ...where, issue_number: number, title, body, ...state });
  } catch (error) {
    if (!GONE.includes(statusOf(error) ?? 0)) throw error;
  }
}

async function scheduleRetry(
  { db, github, log }: Lab,
  due: DueIssue,
  error: unknown,
): Promise<void> {
  const where = { regressionId: due.regressionId };
  const { failures } = await db.issue.update({ where, data: { failures: { increment: 1 } } });
  const givesUp = (statusOf(error) ?? 500) < 500 && failures >= MAX_REFUSALS;
  const facts = { repository: due.repositoryName, ...where, reason: messageOf(error) };
  log.warn(facts, givesUp ? 'GitHub keeps refusing an issue' : 'An issue must wait');
  const wait = givesUp ? DAY_MS : Math.max(backoffMs(failures), LEAST_WAIT_MS);
  await db.issue.update({ where, data: { retryAt: new Date(github.now() + wait) } });
}

interface DueIssue {
  regressionId: string;
  repositoryName: string;
  installationId: bigint;
  labels: string[];
}

/**
 * The regressions whose issue is out of date or missing, oldest first. One gets its issue only when
 * the search for its cause has ended, since it may yet prove to be part of another.
 */
export async function dueIssues({ db, github }: Lab): Promise<DueIssue[]> {
  const now = new Date(github.now());
  const rows = await db.$queryRaw<(Omit<DueIssue, 'labels'> & { isNew: boolean })[]>`
    SELECT record.id AS "regressionId", "repositoryName", "installationId", issue IS NULL AS "isNew"
    FROM "Regression" record
    JOIN "GithubRepository" ON name = "repositoryName"
    LEFT JOIN "Issue" issue ON "regressionId" = record.id
    WHERE name = ANY(${await github.servedNames()}) AND CASE WHEN issue IS NULL
      THEN state <> 'fixed' AND "mergedIntoId" IS NULL AND blame->>'doubt' IS DISTINCT FROM 'searching'
      ELSE "toldUpTo" IS DISTINCT FROM "updatedAt" AND ("retryAt" IS NULL OR "retryAt" <= ${now}) END
    ORDER BY record.id`;
  const due: DueIssue[] = [];
  for (const [name, own] of groupBy(rows, (row) => row.repositoryName)) {
    const { issues, labels } = await settingsOf(db, name);
    // An issue that was opened is seen through, even if no more are wanted.
    due.push(...own.filter(({ isNew }) => issues || !isNew).map((row) => ({ ...row, labels })));
  }
  return due;
}

/** From the config of the repository's latest night. */
async function settingsOf(db: Database, repositoryName: string): Promise<NoticeSettings> {
  const night = await db.night.findFirst({
    where: { repositoryName, runId: { not: null } },
    orderBy: { runId: 'desc' },
    select: { run: { select: { config: true } } },
  });
  const config = night?.run?.config as { notices?: unknown } | undefined;
  return noticeSettingsSchema.parse(config?.notices ?? {});
}
