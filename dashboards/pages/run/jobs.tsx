import type { ReactNode } from 'react';
import type { JobSummary } from '../../../core/protocol/summary.ts';
import {
  deviceOfJob,
  JobName,
  JobNews,
  nameOfJob,
  statusOfJob,
} from '../../components/runs/job-name.tsx';
import { Status, Tag } from '../../components/status.tsx';
import { byGravity, labelOf } from '../../components/statuses.ts';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';

const COLUMNS: Column<JobSummary>[] = [
  {
    title: 'Verdict',
    value: (job) => labelOf(statusOfJob(job)),
    cell: (job) => <Status of={statusOfJob(job)} />,
  },
  {
    title: 'Job',
    value: nameOfJob,
    cell: (job) => (
      <>
        <JobName job={job} /> {!job.required && <Tag>optional</Tag>}
      </>
    ),
  },
  { title: 'Device', value: deviceOfJob, wraps: true, only: 'wide' },
  {
    title: 'Why',
    value: ({ digest }) => digest?.reason,
    cell: (job) => <JobNews job={job} />,
    below: true,
    grows: true,
  },
];

export function Jobs({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const rows = jobs.toSorted((a, b) => byGravity(statusOfJob(a), statusOfJob(b)));
  return <Table title="Jobs" columns={COLUMNS} rows={rows} keyOf={({ id }) => id} most={10} />;
}
