import type { ReactNode } from 'react';
import type { ChangedShaders as Shaders } from '../../../core/protocol/shaders.ts';
import { tally } from '../../../core/reports/shaders.ts';
import { Status } from '../status.tsx';
import { labelOf } from '../status-styles.ts';
import type { Column } from '../table/column.ts';
import { Table } from '../table/table.tsx';

const FATES = ['untested', 'unsure', 'ran'] as const;

interface Row {
  name: string;
  fate: (typeof FATES)[number];
}

const COLUMNS: Column<Row>[] = [
  {
    title: 'Coverage',
    value: ({ fate }) => labelOf(fate),
    cell: ({ fate }) => <Status of={fate} />,
  },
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
  const rows = FATES.flatMap((fate) => shaders[fate].map((name) => ({ name, fate })));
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
