import type { Job } from '../protocol/run.ts';
import { type Block, heading, literal, paragraph } from '../reports/document.ts';
import { fitMarkdown } from '../reports/truncate-markdown.ts';
import { type CheckState, checkStateOfJobs } from './check-state.ts';
import { headline, summarySections } from './check-summary.ts';
import { checksOf, MAX_BODY_BYTES, titleOf } from './checks.ts';
import type { CommitReport } from './commit-report.ts';

export const COMMENT_MARKER = '<!-- vklab -->\n';

/** The lab's one comment on a pull request. */
export interface PullComment {
  /** Why the latest command was not carried out. */
  reply: string | null;
  /** The report of the head commit's checks. */
  current: CommitReport | null;
  /** The latest, newest first. */
  experiments: { command: string; by: string; report: CommitReport }[];
}

export function checkStateOfExperiment({ run }: CommitReport): CheckState {
  return run ? checkStateOfJobs(run, run.jobs) : 'unjudged';
}

export function hasFinding({ run }: CommitReport): boolean {
  return run?.jobs.some(foundSomething) ?? false;
}

/** A confirmed slowdown is a finding even where it is only advice. */
function foundSomething({ result }: Job): boolean {
  if (!result) return false;
  return result.verdict === 'regression' || result.timings.some((it) => it.result === 'slower');
}

export function renderComment({ reply, current, experiments }: PullComment): string {
  const sections = [
    reply ? [paragraph(reply)] : [],
    ...(current ? currentSections(current) : []),
    ...experiments.flatMap(({ command, by, report }) => {
      const jobs = report.run?.jobs ?? [];
      const title = headline(checkStateOfExperiment(report), jobs, report.run);
      const asked = paragraph(literal(by), ' asked for ', literal(`/vklab ${command}`), '.');
      return [[heading(1, 'Experiment'), asked], ...summarySections(report, title, jobs)];
    }),
  ];
  return COMMENT_MARKER + fitMarkdown(sections, MAX_BODY_BYTES - COMMENT_MARKER.length);
}

/** The checks tell the rest, so only the jobs with a finding are told here. */
function currentSections(report: CommitReport): Block[][] {
  const [main] = checksOf(report);
  const jobs = main.jobs.filter(foundSomething);
  return summarySections(report, report.problem ? 'Not run' : titleOf(main), jobs);
}
