import type { ReactNode } from 'react';
import type { Bisection, BisectionStep } from '../../../core/protocol/bisection.ts';
import { count } from '../../../core/text-format.ts';
import { post } from '../../api/request.ts';
import { ActionButton } from '../action-button.tsx';
import { EmptyState } from '../empty-state.tsx';
import { CommitLink, RunLink } from '../links.tsx';
import { ProgressLine } from '../meter.tsx';
import type { Column } from '../table/column.ts';
import { statusColumn } from '../table/column-builders.tsx';
import { Table } from '../table/table.tsx';
import { CommitLine } from './blame.tsx';

const PURPOSES: Record<BisectionStep['purpose'], string> = {
  check: 'Check the ends',
  search: 'Search',
  confirm: 'Confirm',
};

export function Steps(props: { bisection: Bisection; title: string; note?: ReactNode }): ReactNode {
  const { id, repository, state, steps, commits } = props.bisection;
  const cancel = state === 'running' && (
    <ActionButton
      label="Cancel bisection"
      icon="ban"
      right={{ act: repository }}
      question="Cancel this bisection?"
      perform={() => post('POST /api/bisections/:id/cancel', { id })}
      quiet
    >
      Its running step stops, and the finished ones stay on record.
    </ActionButton>
  );
  return (
    <Table
      title={props.title}
      note={props.note ?? `${count(steps.length, 'step')} over ${count(commits, 'commit')}`}
      actions={cancel}
      columns={columnsOf(repository)}
      rows={steps}
      keyOf={({ number }) => String(number)}
      empty={<EmptyState title="No step has run" />}
    />
  );
}

function columnsOf(repository: string): Column<BisectionStep>[] {
  const nameOf = ({ number, purpose }: BisectionStep): string =>
    `${number + 1}. ${PURPOSES[purpose]}`;
  return [
    {
      title: 'Step',
      value: nameOf,
      cell: (step) =>
        step.runId ? <RunLink id={step.runId}>{nameOf(step)}</RunLink> : nameOf(step),
    },
    statusColumn('Outcome', ({ outcome }) => outcome),
    {
      title: 'Commit',
      value: ({ head }) => head.id,
      cell: ({ head, progress }) => (
        <>
          <CommitLine repository={repository} commit={head} />
          <div>{progress && <ProgressLine progress={progress} />}</div>
        </>
      ),
      below: true,
      grows: true,
    },
    {
      title: 'Against',
      value: ({ base }) => base.id,
      cell: ({ base }) => <CommitLink repository={repository} id={base.id} />,
      only: 'wide',
    },
    { title: 'Builds', value: ({ builds }) => builds, align: 'right', only: 'wide' },
  ];
}
