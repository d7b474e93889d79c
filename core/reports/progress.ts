import prettyMs from 'pretty-ms';
import type { Progress } from '../protocol/job.ts';
import type { Job, Run } from '../protocol/run.ts';
import { count, grouped, listed } from '../text-format.ts';
import { jobName } from './job-name.ts';

/** Such as "testing on head, 120 of 374, about 3m left; failed on head: ADD (2)". */
export function describeProgress(progress: Progress): string {
  const { activity, done, total, secondsLeft } = progress;
  const parts = [
    activity,
    done !== undefined && total && `${grouped(done)} of ${grouped(total)}`,
    secondsLeft && `about ${roughly(secondsLeft)} left`,
  ];
  return parts.filter(Boolean).join(', ') + describeFailures(progress);
}

function roughly(seconds: number): string {
  const step = seconds < 60 ? 5 : 60;
  return prettyMs(Math.ceil(seconds / step) * step * 1000, { unitCount: 2 });
}

/** Base may fail these too, so they are not called regressions. */
function describeFailures({ failed = 0, failing = [] }: Progress): string {
  if (failing.length === 0) return '';
  const others = failing.reduce((left, { cases }) => left - cases, failed);
  const ops = failing.map(({ op, cases }) => `${op} (${grouped(cases)})`);
  return `; failed on head: ${listed(others > 0 ? [...ops, count(others, 'other case')] : ops)}`;
}

/** More jobs than this, as in a night, don't fit on a line. */
const MAX_NAMED_JOBS = 3;

export function describeRunProgress({ jobs }: Run): string {
  if (jobs.length === 0) return 'planning';
  const named = (job: Job): string =>
    (jobs.length > 1 ? `${jobName(job)}: ` : '') + describeJob(job);
  if (jobs.length <= MAX_NAMED_JOBS) return jobs.map(named).join(' | ');
  const open = jobs.filter(({ result }) => !result);
  const running = open.filter(({ state }) => state === 'running');
  const shown = running.length > 0 ? running.slice(0, MAX_NAMED_JOBS) : open.slice(0, 1);
  const done = `${jobs.length - open.length} of ${jobs.length} jobs done`;
  const red = jobs.filter((job) => (job.result ?? job.earlyResult)?.verdict === 'regression');
  const targets = [...new Set(red.map(({ target }) => target))];
  const regressions = targets.length > 0 ? [`regression on ${listed(targets)}`] : [];
  return [done, ...regressions, ...shown.map(named)].join(' | ');
}

function describeJob({ state, progress, result, earlyResult, slices }: Job): string {
  if (result) return result.verdict;
  const activity = progress ? describeProgress(progress) : state;
  const work = slices ? `${activity} (${slices.done} of ${slices.total} slices done)` : activity;
  return earlyResult ? `Regression so far: ${earlyResult.reason} Now ${work}` : work;
}
