import type { ReactNode } from 'react';
import type { RunItem } from '../../../core/protocol/run-list.ts';
import { printable } from '../../../core/reports/document.ts';
import { CommitLink } from '../links.tsx';
import { Mark } from '../status.tsx';
import { labelOf } from '../status-styles.ts';
import type { Column } from '../table/column.ts';
import { agoColumn, statusLabelColumn } from '../table/column-builders.tsx';
import { Elapsed } from '../time.tsx';
import { commitOf, RunName, statusOfRun, TRIGGERS, titleOf } from './run-name.tsx';

export const RUN_COLUMNS: Column<RunItem>[] = [
  statusLabelColumn('Verdict', statusOfRun),
  { title: 'Run', value: titleOf, cell: (run) => <RunName run={run} />, grows: true },
  { title: 'Id', value: ({ id }) => id, only: 'csv' },
  { title: 'Repository', value: ({ repository }) => repository, only: 'csv' },
  { title: 'Pull request', value: ({ pull }) => pull, only: 'csv' },
  {
    title: 'Branch',
    value: ({ branch }) => branch,
    cell: ({ branch }) => <span className="clipped">{printable(branch ?? '')}</span>,
    only: 'wide',
  },
  { title: 'Commit', value: commitOf, cell: (run) => <RunCommit run={run} />, only: 'wide' },
  {
    title: 'Author',
    value: ({ author }) => author,
    cell: ({ author }) => <span className="clipped">{printable(author ?? '')}</span>,
    only: 'wide',
  },
  { title: 'Trigger', value: ({ trigger }) => TRIGGERS[trigger], only: 'widest' },
  {
    title: 'Jobs',
    value: ({ tally }) => tally.pass + tally.regression + tally.unjudged + tally.open,
    cell: (run) => <Tally run={run} />,
    only: 'wide',
  },
  {
    title: 'Took',
    value: ({ createdAt, finishedAt }) =>
      finishedAt && (Date.parse(finishedAt) - Date.parse(createdAt)) / 1000,
    unit: 's',
    cell: ({ createdAt, finishedAt }) => <Elapsed from={createdAt} to={finishedAt} />,
    align: 'right',
    only: 'wide',
  },
  agoColumn('Started', ({ createdAt }) => createdAt, { align: 'right' }),
];

function RunCommit({ run }: { run: RunItem }): ReactNode {
  const commit = commitOf(run);
  return commit && <CommitLink repository={run.repository} id={commit} />;
}

function Tally({ run: { tally, finishedAt } }: { run: RunItem }): ReactNode {
  const parts = [
    ['regression', tally.regression],
    ['unjudged', tally.unjudged],
    ['pass', tally.pass],
    [finishedAt ? 'cancelled' : 'queued', tally.open],
  ] as const;
  return (
    <span className="marks">
      {parts
        .filter(([, jobs]) => jobs > 0)
        .map(([status, jobs]) => (
          <Mark
            key={status}
            of={status}
            figure={jobs}
            words={`${status === 'queued' ? 'Not finished' : labelOf(status)}: ${jobs}`}
          />
        ))}
    </span>
  );
}
