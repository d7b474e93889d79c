import { runVerdict } from '../planning/run-verdict.ts';
import type { JobResult, Verdict } from '../protocol/result.ts';
import type { Job, Run } from '../protocol/run.ts';

/** A check's state. `failing` is still running, with a regression already confirmed. */
export type CheckState =
  | Verdict
  | 'queued'
  | 'running'
  | 'failing'
  | 'cancelled'
  | 'skipped'
  | 'awaiting-approval'
  | 'held'
  | 'nothing-required';

export type CheckConclusion =
  'success' | 'failure' | 'neutral' | 'skipped' | 'cancelled' | 'action_required';

export type CheckStatus =
  { status: 'queued' | 'in_progress' } | { status: 'completed'; conclusion: CheckConclusion };

const completed = (conclusion: CheckConclusion): CheckStatus => ({
  status: 'completed',
  conclusion,
});

/** Branch protection is satisfied by `success`, `neutral` and `skipped`, and by nothing else. */
const STATUSES: Record<CheckState, CheckStatus> = {
  queued: { status: 'queued' },
  running: { status: 'in_progress' },
  failing: { status: 'in_progress' },
  pass: completed('success'),
  regression: completed('failure'),
  unjudged: completed('action_required'),
  cancelled: completed('cancelled'),
  skipped: completed('skipped'),
  'awaiting-approval': completed('action_required'),
  held: completed('action_required'),
  'nothing-required': completed('neutral'),
};

export function statusOf(state: CheckState, required: boolean): CheckStatus {
  const blocks = ['regression', 'unjudged', 'cancelled'].includes(state);
  return blocks && !required ? completed('neutral') : STATUSES[state];
}

export function isFinal(state: CheckState): boolean {
  return STATUSES[state].status === 'completed';
}

export function letsMergeThrough(state: CheckState): boolean {
  const status = STATUSES[state];
  return 'conclusion' in status && ['success', 'neutral', 'skipped'].includes(status.conclusion);
}

/** A job's result, or the regression that its evidence shows so far. */
export function knownResult(job: Job): JobResult | null {
  return job.result ?? job.earlyResult ?? null;
}

/** The state of a check that covers only these jobs of the run. */
export function checkStateOfJobs({ state }: Run, jobs: Job[]): CheckState {
  if (state === 'awaiting-approval' || state === 'skipped') return state;
  const verdicts = jobs.map(({ result }) => ({ required: true, verdict: result?.verdict ?? null }));
  const judged = jobs.length > 0 && jobs.every(({ result }) => result);
  if (judged || state === 'done') return runVerdict(verdicts);
  const isRed = jobs.some((job) => knownResult(job)?.verdict === 'regression');
  if (state === 'cancelled') return isRed ? 'regression' : 'cancelled';
  if (isRed) return 'failing';
  return jobs.every((job) => job.state === 'queued') ? 'queued' : 'running';
}

/** The state of the main check. It does not wait for an optional target. */
export function checkStateOfRun(run: Run): CheckState {
  const required = run.jobs.filter((job) => job.required);
  if (run.jobs.length > 0 && required.length === 0) return 'nothing-required';
  return checkStateOfJobs(run, required);
}
