import type { ReactNode } from 'react';
import type { Support } from '../../../core/protocol/history.ts';
import { count, grouped } from '../../../core/text-format.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import {
  ANY,
  ChoiceFilter,
  type FilterChoice,
  matchesFilter,
  statusChoices,
  TextFilter,
} from '../../components/filters.tsx';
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
import { useParameters } from '../../state/url-parameters.ts';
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

const KINDS = statusChoices(['lost-support', 'gained-support']);

export function Changes({ support: { changes, changeCount } }: { support: Support }): ReactNode {
  const { change, target, q } = useParameters();
  const rows = changes
    .filter((row) => !change || (change === 'lost-support' ? row.lost : row.gained) > 0)
    .filter((row) => !target || row.target === target)
    .filter((row) => matchesFilter(`${row.op} ${row.types}`, q))
    .sort((a, b) => Number(b.lost > 0) - Number(a.lost > 0));
  const targets = [...new Set(changes.map((row) => row.target))].sort();
  const share = rows.length < changeCount ? `${grouped(rows.length)} of ` : '';
  return (
    <Table
      title="Support gained and lost"
      note={<output>{share + count(changeCount, 'change')}, losses first</output>}
      actions={<NightCountFilter />}
      columns={COLUMNS}
      rows={rows}
      keyOf={(row) => [keyOfTrack(row), row.point.runId, row.op, row.types].join()}
      most={50}
      empty={
        changes.length > 0 ? (
          <EmptyState title="No change fits">Loosen one of the filters above.</EmptyState>
        ) : (
          <EmptyState title="Nothing changed on these nights">
            Choose more nights to look further back.
          </EmptyState>
        )
      }
    >
      <search className="filters padded">
        <ChoiceFilter name="change" label="Change" choices={KINDS} />
        <ChoiceFilter
          name="target"
          label="Target"
          choices={[ANY, ...targets.map((name): FilterChoice => [name, name])]}
        />
        <TextFilter name="q" label="Op or types" placeholder="Such as MUL_MAT q4_0" long />
      </search>
      {changes.length < changeCount && (
        <p className="padded">
          Only the latest {grouped(changes.length)} are here, and in the CSV. Choose fewer nights.
        </p>
      )}
    </Table>
  );
}
