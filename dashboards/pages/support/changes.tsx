import type { ReactNode } from 'react';
import type { Support } from '../../../core/protocol/history.ts';
import { count } from '../../../core/text-format.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { NightCountFilter } from '../../components/nights/night-count-filter.tsx';
import {
  DEVICE_COLUMN,
  keyOfTrack,
  pointColumn,
  TARGET_COLUMN,
} from '../../components/nights/track-columns.tsx';
import { Status } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';
import { OpLink } from './matrix.tsx';

type Row = Support['changes'][number];

const COLUMNS: Column<Row>[] = [
  {
    title: 'Change',
    unit: 'cases gained',
    value: ({ gained }) => gained,
    cell: ({ gained, lost }) => (
      <span className="marks">
        {lost > 0 && <Status of="lost-support">Lost {count(lost, 'case')}</Status>}
        {gained > 0 && <Status of="gained-support">Gained {count(gained, 'case')}</Status>}
      </span>
    ),
  },
  { title: 'Change (cases lost)', value: ({ lost }) => lost, only: 'csv' },
  { title: 'Op', value: ({ op }) => op, cell: ({ op }) => <OpLink op={op} /> },
  { title: 'Types', value: ({ types }) => types, wraps: true },
  TARGET_COLUMN,
  DEVICE_COLUMN,
  { ...pointColumn<Row>('Night', ({ point }) => point), below: true },
];

export function Changes({ support }: { support: Support }): ReactNode {
  return (
    <Table
      title="Support gained and lost"
      actions={<NightCountFilter />}
      columns={COLUMNS}
      rows={support.changes}
      keyOf={(row) => [keyOfTrack(row), row.point.runId, row.op, row.types].join()}
      most={50}
      empty={
        <EmptyState title="Nothing changed on these nights">
          Choose more nights to look further back.
        </EmptyState>
      }
    />
  );
}
