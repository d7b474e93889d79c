import type { ReactNode } from 'react';
import type { Place, RegressionDetail } from '../../../core/protocol/regression.ts';
import { printable } from '../../../core/reports/document.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import { CaseLink, JobLink } from '../../components/links.tsx';
import { keyOfTrack } from '../../components/nights/track-columns.tsx';
import { Status } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';

const PLACE_COLUMNS: Column<Place>[] = [
  {
    title: 'State',
    value: ({ fixedAt }) => (fixedAt ? 'fixed' : 'open'),
    cell: ({ fixedAt }) => <Status of={fixedAt ? 'fixed' : 'open'} />,
  },
  {
    title: 'First job',
    value: ({ target }) => target,
    cell: ({ jobId, target }) => <JobLink id={jobId}>{printable(target)}</JobLink>,
  },
  { title: 'Device', value: ({ lineage }) => lineage, grows: true },
  { title: 'Cases', value: ({ cases }) => cases, align: 'right' },
];

export function Places({ places }: { places: Place[] }): ReactNode {
  return <Table title="Where it shows" columns={PLACE_COLUMNS} rows={places} keyOf={keyOfTrack} />;
}

type Symptom = RegressionDetail['symptoms'][number];

export function Symptoms({ regression }: { regression: RegressionDetail }): ReactNode {
  const rows = regression.symptoms.filter(({ name }) => name);
  if (rows.length === 0) return null;
  const columns: Column<Symptom>[] = [
    {
      title: 'Case',
      value: ({ name }) => name,
      cell: ({ name }) => <CaseLink repository={regression.repository} name={name} />,
      below: true,
      grows: true,
    },
    {
      title: 'Shows as',
      value: ({ kind, ratio }) => (ratio ? `${kind} of ${change(ratio)}` : kind),
    },
    { title: 'Still on', value: ({ targets }) => targets.join(', ') || 'None', wraps: true },
  ];
  const keyOf = ({ kind, name }: Symptom): string => kind + name;
  return <Table title="Cases" columns={columns} rows={rows} keyOf={keyOf} most={10} />;
}
