import { isFinal } from './check-state.ts';
import { checksOf, type GithubCheck, MAIN_CHECK } from './checks.ts';
import { checkStateOfExperiment, hasFinding, type PullComment } from './comment.ts';
import type { CommitReport } from './commit-report.ts';
import type { WriteUrgency } from './rate-limits.ts';

/** The least time between two writes to a post that only tell of progress. */
const PROGRESS_MS = 30_000;

/** The last successful write of a post. */
export interface PublishedPost {
  stage: string;
  final: boolean;
  at: number;
}

/** A check or the comment, as it should now be on GitHub. */
export type GithubPost = {
  /** A check's `external_id`. */
  key: string;
  /** Changes when there is more to tell than progress. */
  stage: string;
  final: boolean;
  urgency: WriteUrgency;
} & ({ check: GithubCheck } | { comment: PullComment });

/** Whether a newer report has replaced this one, and for which commit. */
export type ReportSuccessor = 'none' | 'same-commit' | 'other-commit';

type Lookup = (key: string) => PublishedPost | undefined;

/** Those of a report's checks that differ from what was written, or that may have progress. */
export function dueChecks(
  report: CommitReport,
  successor: ReportSuccessor,
  written: Lookup,
  now: number,
): GithubPost[] {
  return checksOf(report).flatMap((check) => {
    const key = `${report.id}/${check.name}`;
    const before = written(key);
    // GitHub goes by the latest check of a name, which must never be that of a replaced run.
    if (successor === 'same-commit' && (!before || before.final)) return [];
    if (!before && check.state === 'cancelled') {
      if (successor === 'other-commit' || check.name !== MAIN_CHECK) return [];
    }
    const final = isFinal(check.state);
    const stage = stageOf(check);
    if (stage !== before?.stage) {
      return [{ key, stage, final, check, urgency: urgencyOf(check, before) }];
    }
    return mayRefresh(before, now) ? [{ key, stage, final, check, urgency: 'progress' }] : [];
  });
}

function mayRefresh({ final, at }: PublishedPost, now: number): boolean {
  return !final && now - at >= PROGRESS_MS;
}

/** A check that is decided is written once more when the optional jobs that it shows have ended. */
function stageOf({ state, jobs, report }: GithubCheck): string {
  const ended = isFinal(state) && jobs.every(({ progress }) => progress === null);
  return JSON.stringify([state, ended, report.acceptance]);
}

function urgencyOf(
  { name, state, report }: GithubCheck,
  before: PublishedPost | undefined,
): WriteUrgency {
  if (name !== MAIN_CHECK) return isFinal(state) ? 'result' : 'status';
  if (before?.final && JSON.parse(before.stage)[0] === state) return 'result';
  if (isFinal(state) || state === 'failing') return 'verdict';
  if (before) return 'status';
  return report.follows ? 'verdict' : 'notice';
}

/** The comment is first written for a finding or for a person who asked, and then kept true. */
export function dueComment(
  key: string,
  comment: PullComment & { asked: boolean },
  written: Lookup,
  now: number,
): GithubPost[] {
  const { reply, current, experiments, asked } = comment;
  const before = written(key);
  const main = current && checksOf(current)[0];
  const decided = main !== null && isFinal(main.state);
  if (!before && !asked && !(decided && hasFinding(main.report))) return [];

  const states = experiments.map(
    ({ report }) => [report.id, checkStateOfExperiment(report)] as const,
  );
  const stage = JSON.stringify([
    reply,
    main && [main.report.id, decided && stageOf(main), decided && hasFinding(main.report)],
    states.map(([id, state]) => [id, isFinal(state) && state]),
  ]);
  const final = (!main || decided) && states.every(([, state]) => isFinal(state));
  if (stage !== before?.stage) return [{ key, stage, final, comment, urgency: 'comment' }];
  return mayRefresh(before, now) ? [{ key, stage, final, comment, urgency: 'progress' }] : [];
}
