import * as z from 'zod';
import { checksOf } from '../../../core/github/checks.ts';
import type { CommitReport } from '../../../core/github/commit-report.ts';
import {
  dueChecks,
  dueComment,
  type GithubPost,
  type ReportSuccessor,
} from '../../../core/github/pending-updates.ts';
import type { Lab } from '../../lab.ts';
import { UNFINISHED } from '../../runs/finish.ts';
import type { Database } from '../../store/database.ts';
import type { Prisma, Report as ReportRow } from '../../store/generated/client.ts';
import { describeReport } from './describe-report.ts';

const EXPERIMENTS_SHOWN = 3;

const experimentSchema = z.object({ command: z.string(), by: z.string() });

export const SUBJECT_PARTS = {
  repository: true,
  reports: { orderBy: { id: 'asc' } },
  posts: true,
} satisfies Prisma.SubjectInclude;
export type SubjectWithReports = Prisma.SubjectGetPayload<{ include: typeof SUBJECT_PARTS }>;

/** The subjects whose posts may be out of date. A run that waits for approval changes nothing. */
export function unpublished(db: Database): Prisma.SubjectWhereInput {
  const moving = {
    OR: [{ runId: null }, { run: { state: { not: 'awaitingApproval' as const } } }],
  };
  return {
    OR: [
      { revision: { gt: db.subject.fields.published } },
      { reports: { some: { settled: false, ...moving } } },
    ],
  };
}

/** The posts that are out of date. When there is none, the subject is marked as published. */
export async function duePosts(lab: Lab, subject: SubjectWithReports): Promise<GithubPost[]> {
  const checked = subject.reports.filter(({ experiment }) => experiment === null);
  const current = checked.at(-1);
  const experiments = subject.reports
    .filter(({ experiment }) => experiment !== null)
    .slice(-EXPERIMENTS_SHOWN)
    .toReversed();
  const reports = new Map<ReportRow, CommitReport>();
  for (const row of subject.reports) {
    if (row.settled && row !== current && !experiments.includes(row)) continue;
    reports.set(row, await describeReport(lab, subject, row));
  }

  const now = lab.github.now();
  const written = writtenOf(subject);
  const due = checked.flatMap((row, index) => {
    const report = reports.get(row);
    return report
      ? dueChecks(report, successorOf(row, checked.slice(index + 1)), written, now)
      : [];
  });
  const shown = (current && reports.get(current)) ?? null;
  if (subject.pull !== null) {
    const comment = {
      reply: subject.reply,
      current: shown,
      experiments: experiments.flatMap((row) => {
        const report = reports.get(row);
        return report ? [{ ...experimentSchema.parse(row.experiment), report }] : [];
      }),
      asked: Boolean(subject.reply ?? shown?.acceptance ?? subject.reports.some(wasAskedFor)),
    };
    due.push(...dueComment(`${subject.id}/comment`, comment, written, now));
  }
  // No event comes when the pull request that holds this check passes, so it stays unsettled.
  const held = shown !== null && checksOf(shown)[0].state === 'held';
  if (due.length === 0 && !held) await settle(lab, subject, [...reports.values()]);
  return due;
}

const wasAskedFor = ({ commandId }: ReportRow): boolean => commandId !== null;

function successorOf({ sha }: ReportRow, later: ReportRow[]): ReportSuccessor {
  if (later.length === 0) return 'none';
  return later.some((report) => report.sha === sha) ? 'same-commit' : 'other-commit';
}

function writtenOf({ posts }: SubjectWithReports): Parameters<typeof dueChecks>[2] {
  const known = posts.filter(({ stage, unsure }) => stage !== '' || unsure);
  const byKey = new Map(
    known.map(({ key, stage, final, writtenAt }) => [key, { stage, final, at: +writtenAt }]),
  );
  return (key) => byKey.get(key);
}

async function settle(
  { db }: Lab,
  subject: SubjectWithReports,
  reports: CommitReport[],
): Promise<void> {
  const open: string[] = [...UNFINISHED, 'awaiting-approval'];
  const over = reports.filter(({ run }) => !run || !open.includes(run.state)).map(({ id }) => id);
  await db.report.updateMany({
    where: { id: { in: over }, settled: false },
    data: { settled: true },
  });
  if (subject.published === subject.revision) return;
  await db.subject.update({ where: { id: subject.id }, data: { published: subject.revision } });
}
