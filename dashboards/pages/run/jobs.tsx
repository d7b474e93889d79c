import type { ReactNode } from 'react';
import type { JobSummary } from '../../../core/protocol/summary.ts';
import {
  deviceOfJob,
  JobName,
  JobStatusText,
  nameOfJob,
  statusOfJob,
} from '../../components/runs/job-name.tsx';
import { Status, Tag } from '../../components/status.tsx';
import { bySeverity, labelOf } from '../../components/status-styles.ts';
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
    cell: (job) => <JobStatusText job={job} />,
    below: true,
    grows: true,
  },
];

export function Jobs({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const rows = jobs.toSorted((a, b) => bySeverity(statusOfJob(a), statusOfJob(b)));
  return <Table title="Jobs" columns={COLUMNS} rows={rows} keyOf={({ id }) => id} most={10} />;
}
