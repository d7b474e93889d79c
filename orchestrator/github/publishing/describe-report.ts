import * as z from 'zod';
import { checksOf } from '../../../core/github/checks.ts';
import type { Report } from '../../../core/github/report.ts';
import { letsMergeThrough } from '../../../core/github/standing.ts';
import type { Lab } from '../../lab.ts';
import { describeRun } from '../../runs/views.ts';
import type { Report as ReportRow, Subject } from '../../store/generated/client.ts';
import { CHECKED, currentReport } from '../watched-refs.ts';
import { withAcceptance } from './accepted-regressions.ts';

export const problemSchema = z.object({
  message: z.string(),
  inHead: z.boolean(),
  retrying: z.boolean().optional(),
});

/** A report, with what the other reports of its commit mean for it. */
export async function describeReport(lab: Lab, subject: Subject, row: ReportRow): Promise<Report> {
  const report = await describeAlone(lab, row);
  if (row.experiment) return report;
  const { repositoryName } = subject;
  const earlier = await lab.db.report.count({
    where: { sha: row.sha, id: { lt: row.id }, subject: { repositoryName }, ...CHECKED },
  });
  return { ...report, follows: earlier > 0, heldBy: await holderOf(lab, subject, row.sha) };
}

async function describeAlone({ db, github }: Lab, row: ReportRow): Promise<Report> {
  const { id, subjectId, sha, notes, checkout, runId } = row;
  const accepted = await db.decision.findFirst({
    where: { subjectId, sha, kind: 'accept' },
    orderBy: { at: 'desc' },
    select: { by: true, reason: true },
  });
  const acceptance = row.experiment ? null : accepted;
  const { publicUrl } = github.settings;
  const common = { id, sha, notes, checkout, acceptance, publicUrl, heldBy: null, follows: false };
  if (!runId) return { ...common, run: null, problem: problemSchema.parse(row.problem) };
  const run = await describeRun(db, runId);
  return { ...common, run: acceptance ? await withAcceptance(db, run) : run, problem: null };
}

async function holderOf(
  lab: Lab,
  { id, repositoryName }: Subject,
  sha: string,
): Promise<number | null> {
  const openPulls = { repositoryName, pull: { not: null }, closed: false };
  const others = await lab.db.subject.findMany({
    where: { ...openPulls, id: { not: id }, reports: { some: { sha } } },
    orderBy: { pull: 'asc' },
  });
  for (const other of others) {
    const current = await currentReport(lab.db, other);
    if (current?.sha !== sha) continue;
    const [main] = checksOf(await describeAlone(lab, current));
    if (!letsMergeThrough(main.standing)) return other.pull;
  }
  return null;
}
