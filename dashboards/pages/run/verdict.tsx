import type { ReactNode } from 'react';
import type { JobSummary, RunSummary } from '../../../core/protocol/summary.ts';
import { count } from '../../../core/text-format.ts';
import { Paragraph } from '../../components/report.tsx';
import {
  deviceOfJob,
  JobName,
  JobStatusText,
  nameOfJob,
  statusOfJob,
} from '../../components/runs/job-name.tsx';
import { statusOfRun } from '../../components/runs/run-name.tsx';
import { Banner, Tag } from '../../components/status.tsx';
import { bySeverity } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { statusLabelColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

const MOST_REASONS = 4;
const WEIGHTS = { regression: 2, unjudged: 1, pass: 0 };

export function Verdict({ run }: { run: RunSummary }): ReactNode {
  const notable = notableJobs(run);
  const shown = notable.slice(0, MOST_REASONS);
  const summary = summaryOf(run);
  return (
    <Banner of={isRedAlready(run) ? 'early-regression' : statusOfRun(run)}>
      {summary && <Paragraph text={summary} />}
      {shown.map((job) => (
        <p key={job.id}>
          <JobName job={job} />
          {!job.required && ' (optional)'}
          {job.class && ` on ${deviceOfJob(job)}`}: <JobStatusText job={job} />
        </p>
      ))}
      {notable.length > shown.length && <p>And {notable.length - shown.length} more below.</p>}
    </Banner>
  );
}

function isRedAlready({ finishedAt, verdict, jobs }: RunSummary): boolean {
  if (finishedAt || verdict) return false;
  return jobs.some(({ required, digest }) => required && digest?.verdict === 'regression');
}

/** The jobs that did not pass or got slower. Those that decide the verdict come first. */
function notableJobs({ jobs, state }: RunSummary): JobSummary[] {
  if (jobs.length === 1 && state !== 'cancelled') return jobs;
  const weight = ({ required, digest }: JobSummary): number =>
    WEIGHTS[digest?.verdict ?? 'pass'] * (required ? 3 : 1);
  return jobs
    .filter(({ digest }) => digest && (digest.verdict !== 'pass' || digest.timingCounts.slower))
    .sort((a, b) => weight(b) - weight(a));
}

function summaryOf({ state, verdict, jobs, notes }: RunSummary): string {
  if (state === 'awaiting-approval') return 'Nothing runs until a maintainer approves this commit.';
  if (state === 'cancelled' && verdict) return 'It was cancelled after it had found this.';
  if (state === 'cancelled') return 'It was stopped before it had a verdict.';
  if (jobs.length === 0) return notes.join(' ') || 'It has no jobs yet.';
  if (jobs.length === 1) return '';
  const all = count(jobs.length, 'job');
  const done = jobs.filter((job) => job.state === 'done');
  if (state !== 'done') return `${done.length} of ${all} done.`;
  return `${done.filter(({ digest }) => digest?.verdict === 'pass').length} of ${all} passed.`;
}

const JOB_COLUMNS: Column<JobSummary>[] = [
  statusLabelColumn('Verdict', statusOfJob),
  {
    title: 'Job',
    value: nameOfJob,
    cell: (job) => (
      <>
        <JobName job={job} /> {!job.required && <Tag>optional</Tag>}
      </>
    ),
  },
  { title: 'Device', value: deviceOfJob, wraps: true },
  {
    title: 'Why',
    value: ({ digest }) => digest?.reason,
    cell: (job) => <JobStatusText job={job} />,
    below: true,
    grows: true,
  },
];

export function Jobs({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const rows = jobs.toSorted((a, b) => bySeverity(statusOfJob(a), statusOfJob(b)));
  return <Table title="Jobs" columns={JOB_COLUMNS} rows={rows} keyOf={({ id }) => id} most={10} />;
}
