import { letsMergeThrough } from '../../../core/github/check-state.ts';
import { checksOf } from '../../../core/github/checks.ts';
import type { CommitReport } from '../../../core/github/commit-report.ts';
import { tolerant } from '../../../core/planning/job-spec.ts';
import type { Verdict } from '../../../core/protocol/result.ts';
import type { Job, Run } from '../../../core/protocol/run.ts';
import { jobSpecSchema } from '../../../core/suites/schemas.ts';
import type { Lab } from '../../lab.ts';
import { describeRun } from '../../runs/describe.ts';
import { loadJobEvidence } from '../../store/evidence.ts';
import type { Report as ReportRow, Subject } from '../../store/generated/client.ts';
import { CHECKED, currentReport, problemSchema } from '../watched-refs.ts';

/** A report, with what the other reports of its commit mean for it. */
export async function describeReport(
  lab: Lab,
  subject: Subject,
  row: ReportRow,
): Promise<CommitReport> {
  const report = await describeAlone(lab, row);
  if (row.experiment) return report;
  const { repositoryName } = subject;
  const earlier = await lab.db.report.count({
    where: { sha: row.sha, id: { lt: row.id }, subject: { repositoryName }, ...CHECKED },
  });
  return { ...report, follows: earlier > 0, heldBy: await holderOf(lab, subject, row.sha) };
}

async function describeAlone(lab: Lab, row: ReportRow): Promise<CommitReport> {
  const { db, github } = lab;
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
  return { ...common, run: acceptance ? await withAcceptance(lab, run) : run, problem: null };
}

/** Another open pull request with this head commit whose check does not pass. They share checks. */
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
    if (!letsMergeThrough(main.state)) return other.pull;
  }
  return null;
}

/** A run once its lost support, weakened tests and slowdowns are accepted. They are still shown. */
async function withAcceptance(lab: Lab, run: Run): Promise<Run> {
  const jobs: Job[] = [];
  for (const job of run.jobs) {
    const { result } = job;
    // An early result may be of just what was accepted.
    const rest = { ...job, earlyResult: undefined };
    const verdict = result?.verdict === 'regression' && (await tolerantVerdict(lab, job.id));
    if (!result || !verdict || verdict === 'regression') jobs.push(rest);
    else jobs.push({ ...rest, result: { ...result, verdict, reason: REASONS[verdict](result) } });
  }
  return { ...run, jobs };
}

const REASONS = {
  pass: ({ reason }: { reason: string }): string => `${reason} That is accepted.`,
  unjudged: ({ reason }: { reason: string }): string =>
    `${reason} That is accepted, but the rest could not be judged.`,
};

/** The evidence is judged again, since a regression can hide that the rest was never tested. */
async function tolerantVerdict({ db, judge }: Lab, id: string): Promise<Verdict> {
  const job = await db.job.findUniqueOrThrow({ where: { id } });
  if (job.tolerant) return job.tolerant;
  const spec = tolerant(jobSpecSchema.parse(job.spec));
  const { verdict } = judge(spec, await loadJobEvidence(db, id)).result;
  await db.job.update({ where: { id }, data: { tolerant: verdict } });
  return verdict;
}
