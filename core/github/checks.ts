import { groupBy } from '../group-by.ts';
import type { Job } from '../protocol/run.ts';
import { plainText, printable } from '../reports/document.ts';
import { fitMarkdown } from '../reports/truncate-markdown.ts';
import { type Annotation, buildAnnotations, configAnnotations } from './annotations.ts';
import {
  type CheckState,
  type CheckStatus,
  checkStateOfJobs,
  checkStateOfRun,
  isFinal,
  letsMergeThrough,
  statusOf,
} from './check-state.ts';
import { headline, summarySections } from './check-summary.ts';
import { addressOf, type CommitReport } from './commit-report.ts';

/** The check for branch protection to require. Every commit gets it, whatever the targets. */
export const MAIN_CHECK = 'vklab';

/** GitHub documents a limit of 65,535 characters, but enforces it in bytes. */
export const MAX_BODY_BYTES = 65_535;
const MAX_TITLE_LENGTH = 200;

const APPROVE = {
  identifier: 'approve',
  label: 'Approve and run',
  description: 'Run this commit as untrusted code',
};

export interface GithubCheck {
  name: string;
  report: CommitReport;
  state: CheckState;
  required: boolean;
  /** The jobs that it shows, and those of them that decide it. */
  jobs: Job[];
  deciding: Job[];
}

/** The request body, with GitHub's field names. */
export type CheckBody = CheckStatus & {
  details_url?: string;
  actions: (typeof APPROVE)[];
  output: { title: string; summary: string; annotations: Annotation[] };
};

/** The main check, then one for each target. */
export function checksOf(report: CommitReport): [GithubCheck, ...GithubCheck[]] {
  const { run, problem } = report;
  const main = { name: MAIN_CHECK, report, required: true };
  if (!run) {
    return [{ ...main, state: problem.inHead ? 'regression' : 'unjudged', jobs: [], deciding: [] }];
  }
  const targets = [...groupBy(run.jobs, ({ target }) => target)].map(([target, jobs]) => {
    const applicable = jobs.filter(({ result }) => !result?.isInapplicable);
    const deciding = applicable.length > 0 ? applicable : jobs;
    const state = checkStateOfJobs(run, deciding);
    const required = jobs.some((job) => job.required);
    return { name: `${MAIN_CHECK} / ${target}`, report, state, required, jobs, deciding };
  });
  const deciding = run.jobs.filter(({ required }) => required);
  // A check belongs to a commit, so a pass would let the other pull request merge as well.
  const own = checkStateOfRun(run);
  const state = report.heldBy && letsMergeThrough(own) ? 'held' : own;
  return [{ ...main, state, jobs: run.jobs, deciding }, ...targets];
}

export function titleOf({ report, state, required, deciding }: GithubCheck): string {
  if (report.problem) return `Not run: ${report.problem.message}`;
  const title = `${required ? '' : '(Optional) '}${headline(state, deciding, report.run)}`;
  if (state !== 'held') return title;
  return `${title}: #${report.heldBy} has the same commit, and must pass or be closed`;
}

export function renderCheck(check: GithubCheck): CheckBody {
  const { report, state, required, jobs } = check;
  const title = titleOf(check);
  const sections = summarySections(report, report.problem ? 'Not run' : title, jobs);
  return {
    ...statusOf(state, required),
    details_url: addressOf(report) ?? undefined,
    actions: state === 'awaiting-approval' ? [APPROVE] : [],
    output: {
      title: plainTitle(title),
      summary: fitMarkdown(sections, MAX_BODY_BYTES),
      annotations: isFinal(state) ? annotationsOf(check) : [],
    },
  };
}

function plainTitle(title: string): string {
  const plain = plainText(title).replace(/\s+/g, ' ');
  if (plain.length <= MAX_TITLE_LENGTH) return plain;
  return `${printable(plain.slice(0, MAX_TITLE_LENGTH - 1))}…`;
}

/** The main check carries those of the required targets, or the diff would show each many times. */
function annotationsOf({
  name,
  report: { problem },
  required,
  deciding,
}: GithubCheck): Annotation[] {
  if (problem) return problem.inHead ? configAnnotations(problem.message) : [];
  if (name === MAIN_CHECK) return buildAnnotations(deciding, 'failure');
  return required ? [] : buildAnnotations(deciding, 'warning');
}
