import type { ReactNode } from 'react';
import type { ChangedShaders as Shaders } from '../../../core/protocol/shaders.ts';
import { tally } from '../../../core/reports/shaders.ts';
import type { Column } from '../table/column.ts';
import { statusLabelColumn } from '../table/column-builders.tsx';
import { Table } from '../table/table.tsx';

const COVERAGES = ['untested', 'unsure', 'ran'] as const;

interface Row {
  name: string;
  coverage: (typeof COVERAGES)[number];
}

const COLUMNS: Column<Row>[] = [
  statusLabelColumn('Coverage', ({ coverage }) => coverage),
  {
    title: 'Shader',
    value: ({ name }) => name,
    cell: ({ name }) => <code>{name}</code>,
    grows: true,
  },
];

/** `missed` says where the untested ones did not run, if that is not the whole lab. */
export function ChangedShaders(props: { shaders: Shaders; missed?: string }): ReactNode {
  const { shaders, missed } = props;
  const rows = COVERAGES.flatMap((coverage) =>
    shaders[coverage].map((name) => ({ name, coverage })),
  );
  if (rows.length === 0) return null;
  return (
    <Table
      title="Changed shaders"
      note={tally(shaders, missed)}
      columns={COLUMNS}
      rows={rows}
      keyOf={({ name }) => name}
      most={6}
    />
  );
}
