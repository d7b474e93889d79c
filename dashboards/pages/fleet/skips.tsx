import type { ReactNode } from 'react';
import type { ClassSkip } from '../../../core/protocol/health.ts';
import { printable } from '../../../core/reports/document.ts';
import { shortId } from '../../../core/text-format.ts';
import { request } from '../../api/request.ts';
import { ActionButton } from '../../components/action-button.tsx';
import { Words } from '../../components/report.tsx';
import type { Column } from '../../components/table/column.ts';
import { agoColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

const COLUMNS: Column<ClassSkip>[] = [
  {
    title: 'Why',
    value: ({ reason }) => printable(reason),
    cell: (skip) => (
      <>
        <Words text={skip.reason} />
        <div className="muted small">{printable(extentOf(skip))}</div>
      </>
    ),
    wraps: true,
    grows: true,
  },
  agoColumn('Since', ({ at }) => at, { only: 'wide' }),
  {
    title: 'Lift',
    header: <span className="visually-hidden">Action</span>,
    value: ({ id }) => id,
    cell: ({ id }) => (
      <ActionButton
        label="Lift"
        icon="repeat"
        right="operate"
        question="Let this class run it again?"
        perform={() => request('DELETE /api/skips/:id', { id })}
        quiet
      >
        Unless it has been mended, it will take another machine down.
      </ActionButton>
    ),
    align: 'right',
  },
];

function extentOf({ repository, blamedTree, class: name }: ClassSkip): string {
  return `${repository}${blamedTree ? `, tree ${shortId(blamedTree)} alone` : ''}, on ${name}`;
}

export function Skips({ skips }: { skips: ClassSkip[] }): ReactNode {
  if (skips.length === 0) return null;
  const note = 'They took a machine down, and are kept off its class';
  return (
    <Table
      title="Skipped cases"
      note={note}
      columns={COLUMNS}
      rows={skips}
      keyOf={({ id }) => id}
    />
  );
}
