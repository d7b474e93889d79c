import type { ReactNode } from 'react';
import { groupBy } from '../../../core/group-by.ts';
import type { JobSummary, RunSummary } from '../../../core/protocol/summary.ts';
import { count } from '../../../core/text-format.ts';
import { nameAmong } from '../../components/runs/job-name.tsx';
import type { Column } from '../../components/table/column.ts';
import { wordsColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

type Row = [note: string, where: string];

const COLUMNS: Column<Row>[] = [
  { title: 'Where', value: ([, where]) => where, wraps: true },
  wordsColumn('What', ([note]) => note, { below: true, grows: true }),
];

export function LeftOut({ run: { notes, jobs, state } }: { run: RunSummary }): ReactNode {
  const ofJobs = jobs.flatMap((job) => {
    const { digest } = job;
    const skipped = digest?.leftOut.map(
      ({ cases, reason }) => `${count(cases, 'case')} ${reason}.`,
    );
    return [...(skipped ?? []), ...(digest?.notes ?? [])].map((note) => ({ note, job }));
  });
  const rows = [
    ...notes.map((note): Row => [note, 'The run']),
    ...[...groupBy(ofJobs, ({ note }) => note)].map(
      ([note, said]): Row => [
        note,
        whereOf(
          said.map(({ job }) => job),
          jobs,
        ),
      ],
    ),
  ];
  if (rows.length === 0 && state !== 'done') return null;
  return (
    <Table
      title="Left out, and notes"
      columns={COLUMNS}
      rows={rows}
      keyOf={(row) => row.join()}
      most={12}
      empty={<p className="padded muted">Nothing was left out.</p>}
    />
  );
}

function whereOf(some: JobSummary[], all: JobSummary[]): string {
  if (all.length > 1 && all.every((job) => some.includes(job))) return 'Every job';
  return some.map((job) => nameAmong(job, all)).join(', ');
}
