import type { Progress } from '../protocol/job.ts';
import type { Job, Run } from '../protocol/run.ts';
import { grouped } from '../text-format.ts';

export function describeProgress({ activity, done, total }: Progress): string {
  return done === undefined || !total
    ? activity
    : `${activity}, ${grouped(done)} of ${grouped(total)}`;
}

/** More jobs than this, as in a night, don't fit on a line. */
const MAX_NAMED_JOBS = 3;

export function describeRunProgress({ jobs }: Run): string {
  if (jobs.length === 0) return 'planning';
  const named = (job: Job): string => (jobs.length > 1 ? `${job.target}: ` : '') + describeJob(job);
  if (jobs.length <= MAX_NAMED_JOBS) return jobs.map(named).join('; ');
  const open = jobs.filter(({ result }) => !result);
  const running = open.filter(({ state }) => state === 'running');
  const shown = running.length > 0 ? running.slice(0, MAX_NAMED_JOBS) : open.slice(0, 1);
  const done = `${jobs.length - open.length} of ${jobs.length} jobs done`;
  return [done, ...shown.map(named)].join('; ');
}

function describeJob({ state, progress, result, earlyResult, slices }: Job): string {
  if (result) return result.verdict;
  const activity = progress ? describeProgress(progress) : state;
  const work = slices ? `${activity} (${slices.done} of ${slices.total} slices done)` : activity;
  return earlyResult ? `Regression so far: ${earlyResult.reason} Now ${work}` : work;
}
