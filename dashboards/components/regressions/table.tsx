import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Regression } from '../../../core/protocol/regression.ts';
import { printable } from '../../../core/reports/document.ts';
import { Words } from '../report.tsx';
import type { Column } from '../table/column.ts';
import { agoColumn, statusColumn, wordsColumn } from '../table/column-builders.tsx';
import { Table, type TableProps } from '../table/table.tsx';
import { describeBlame, ScopeGap } from './blame.tsx';

const COLUMNS: Column<Regression>[] = [
  statusColumn('State', ({ state }) => state),
  {
    title: 'Regression',
    value: ({ title }) => title,
    cell: (regression) => <Heading regression={regression} />,
    grows: true,
  },
  { title: 'Note', value: ({ acknowledgement }) => acknowledgement?.note, only: 'csv' },
  wordsColumn('Cause', ({ blame }) => describeBlame(blame), { wraps: true, only: 'wide' }),
  {
    title: 'Targets',
    value: targetsOf,
    wraps: true,
    only: 'wide',
  },
  agoColumn('Opened', ({ openedAt }) => openedAt, { align: 'right', only: 'wide' }),
];

/** Those that still show it, or all that did once it is fixed. */
function targetsOf({ places, state }: Regression): string {
  const shown = places.filter(({ fixedAt }) => state === 'fixed' || !fixedAt);
  return [...new Set(shown.map(({ target }) => target))].join(', ');
}

export function RegressionTable(
  props: Omit<TableProps<Regression>, 'columns' | 'keyOf'>,
): ReactNode {
  return <Table {...props} columns={COLUMNS} keyOf={({ id }) => id} />;
}

export function RegressionLink({
  regression,
}: {
  regression: Pick<Regression, 'id' | 'title'>;
}): ReactNode {
  return (
    <Link to="/regressions/$id" params={{ id: regression.id }}>
      <Words text={regression.title} />
    </Link>
  );
}

function Heading({ regression }: { regression: Regression }): ReactNode {
  const { by, note } = regression.acknowledgement ?? {};
  return (
    <>
      <RegressionLink regression={regression} />
      <ScopeGap regression={regression} />
      {note && <div className="muted small">{printable(`${by}: ${note}`)}</div>}
    </>
  );
}
