import type { Job } from '../protocol/run.ts';
import { type Block, heading, literal, paragraph } from '../reports/document.ts';
import { fitMarkdown } from '../reports/fit.ts';
import { checksOf, MAX_BODY_BYTES, titleOf } from './checks.ts';
import type { Report } from './report.ts';
import { type Standing, standingOfJobs } from './standing.ts';
import { headline, summarySections } from './summary.ts';

export const COMMENT_MARKER = '<!-- vklab -->\n';

/** The lab's one comment on a pull request. */
export interface Comment {
  /** Why the latest command was not carried out. */
  reply: string | null;
  /** The report of the head commit's checks. */
  current: Report | null;
  /** The latest, newest first. */
  experiments: { command: string; by: string; report: Report }[];
}

export function standingOfExperiment({ run }: Report): Standing {
  return run ? standingOfJobs(run, run.jobs) : 'unjudged';
}

export function hasFinding({ run }: Report): boolean {
  return run?.jobs.some(foundSomething) ?? false;
}

/** A confirmed slowdown is a finding even where it is only advice. */
function foundSomething({ result }: Job): boolean {
  if (!result) return false;
  return result.verdict === 'regression' || result.timings.some((it) => it.result === 'slower');
}

export function renderComment({ reply, current, experiments }: Comment): string {
  const sections = [
    reply ? [paragraph(reply)] : [],
    ...(current ? currentSections(current) : []),
    ...experiments.flatMap(({ command, by, report }) => {
      const jobs = report.run?.jobs ?? [];
      const title = headline(standingOfExperiment(report), jobs, report.run);
      const asked = paragraph(literal(by), ' asked for ', literal(`/vklab ${command}`), '.');
      return [[heading(1, 'Experiment'), asked], ...summarySections(report, title, jobs)];
    }),
  ];
  return COMMENT_MARKER + fitMarkdown(sections, MAX_BODY_BYTES - COMMENT_MARKER.length);
}

/** The checks tell the rest, so only the jobs with a finding are told here. */
function currentSections(report: Report): Block[][] {
  const [main] = checksOf(report);
  const jobs = main.jobs.filter(foundSomething);
  return summarySections(report, report.problem ? 'Not run' : titleOf(main), jobs);
}
