import type { ReactNode } from 'react';
import type { JobSummary } from '../../../core/protocol/summary.ts';
import { deviceLabel } from '../../../core/reports/device.ts';
import { printable } from '../../../core/reports/document.ts';
import { jobName } from '../../../core/reports/job-name.ts';
import { JobLink } from '../links.tsx';
import { ProgressLine } from '../meter.tsx';
import { Words } from '../report.tsx';
import type { StatusName } from '../status-styles.ts';

type Named = Pick<JobSummary, 'id' | 'target' | 'suite'>;

export function nameOfJob(job: Omit<Named, 'id'>): string {
  return printable(jobName(job));
}

/** A target has a job on each class of device that fits it, and only the device tells those apart. */
export function nameAmong(job: JobSummary, jobs: JobSummary[]): string {
  const name = nameOfJob(job);
  const isShared = jobs.some((other) => other.id !== job.id && nameOfJob(other) === name);
  return isShared ? `${name} on ${deviceOfJob(job)}` : name;
}

export function JobName({ job }: { job: Named }): ReactNode {
  return <JobLink id={job.id}>{nameOfJob(job)}</JobLink>;
}

export function statusOfJob({ state, digest }: JobSummary): StatusName {
  if (state === 'running' && digest?.verdict === 'regression') return 'early-regression';
  return state === 'done' && digest ? digest.verdict : state;
}

/** Until the job has seen its device, the class stands for it. */
export function deviceOfJob(job: JobSummary): string {
  const planned = [job.class ?? 'No device fits', job.twin].filter(Boolean).join(' as twin ');
  return printable((job.digest && deviceLabel(job.digest)) || planned);
}

/** Why it ended as it did, or what it is busy with. A running job may have both to say. */
export function JobStatusText({
  job: { digest, progress, slices },
}: {
  job: JobSummary;
}): ReactNode {
  return (
    <>
      {digest && <Words text={`${digest.reason} `} />}
      {progress && <ProgressLine progress={progress} />}
      {progress && slices && ` (${slices.done} of ${slices.total} slices done)`}
    </>
  );
}
