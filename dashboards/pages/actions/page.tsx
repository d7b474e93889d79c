import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Action } from '../../../core/protocol/audit.ts';
import { printable } from '../../../core/reports/document.ts';
import { actions } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { pager } from '../../components/pager.tsx';
import { Status } from '../../components/status.tsx';
import type { StatusName } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { agoColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';
import { useParameters } from '../../state/url-parameters.ts';

const PAGES = {
  run: '/runs/$id',
  regression: '/regressions/$id',
  bisection: '/bisections/$id',
} as const;

const COLUMNS: Column<Action>[] = [
  { title: 'Outcome', value: ({ status }) => status, cell: (it) => <Status of={statusOf(it)} /> },
  { title: 'Action', value: ({ action }) => action },
  { title: 'Subject', value: nameOfSubject, cell: (it) => <Subject it={it} />, wraps: true },
  { title: 'Subject id', value: ({ subject }) => subject, only: 'csv' },
  { title: 'By', value: ({ by, via }) => `${by} (${via === 'github' ? 'GitHub' : 'token'})` },
  { title: 'Repository', value: ({ repository }) => repository, only: 'widest' },
  { title: 'Detail', value: ({ detail }) => detail, below: true, grows: true },
  agoColumn('When', ({ at }) => at, { align: 'right' }),
];

export function ActionsPage(): ReactNode {
  const { before } = useParameters();
  return (
    <>
      <PageHeader title="Record of actions" />
      <Loaded query={useQuery(actions({ before }))}>
        {(page) => (
          <Table
            title="Actions"
            columns={COLUMNS}
            rows={page.actions}
            keyOf={({ id }) => id}
            footer={pager(before, page.next)}
            empty={
              <EmptyState title="Nothing is on record">
                Every re-run, cancel, approval, note, bisection and drain turns up here.
              </EmptyState>
            }
          />
        )}
      </Loaded>
    </>
  );
}

function statusOf({ status }: Action): StatusName {
  if (status === null) return 'unclear';
  return status < 400 ? 'done' : 'refused';
}

function nameOfSubject({ about, subject, repository }: Action): string {
  return about ? `${about.kind}: ${about.name}` : (subject ?? repository ?? '');
}

function Subject({ it }: { it: Action }): ReactNode {
  const name = printable(nameOfSubject(it));
  const kind = it.about?.kind;
  if (!it.subject || (kind !== 'run' && kind !== 'regression' && kind !== 'bisection')) return name;
  return (
    <Link to={PAGES[kind]} params={{ id: it.subject }}>
      {name}
    </Link>
  );
}
