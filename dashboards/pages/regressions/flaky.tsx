import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { FlakyCases } from '../../../core/protocol/history.ts';
import { repositoryQuery } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { Meter } from '../../components/meter.tsx';
import { NightCountFilter, useNightCount } from '../../components/nights/night-count-filter.tsx';
import { keyOfTrack, pointColumn, TARGET_COLUMN } from '../../components/nights/track-columns.tsx';
import type { Column } from '../../components/table/column.ts';
import { caseColumn, statusColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

type Row = FlakyCases['cases'][number];

export function Flaky({ repository }: { repository: string }): ReactNode {
  const columns: Column<Row>[] = [
    {
      title: 'Nights flaky',
      value: ({ flakes }) => flakes,
      cell: ({ flakes, nights }) => (
        <>
          <Meter share={flakes / nights} />
          {flakes} of {nights}
        </>
      ),
    },
    { title: 'Nights run', value: ({ nights }) => nights, only: 'csv' },
    caseColumn(repository),
    TARGET_COLUMN,
    statusColumn('At worst', ({ outcome }) => outcome),
    { ...pointColumn<Row>('Latest', ({ latest }) => latest), only: 'wide' },
  ];
  return (
    <Loaded
      query={useQuery(
        repositoryQuery('GET /api/repositories/:name/history/flaky', {
          name: repository,
          query: { nights: useNightCount() },
        }),
      )}
    >
      {({ cases, hasMore }) => (
        <Table
          title="Flakiest cases"
          note={hasMore && `Only the ${cases.length} that flaked most`}
          actions={<NightCountFilter />}
          columns={columns}
          rows={cases}
          keyOf={(row) => keyOfTrack(row) + row.name}
          most={25}
          empty={
            <EmptyState title="No case flaked on these nights" icon="check">
              Choose more nights to look further back.
            </EmptyState>
          }
        />
      )}
    </Loaded>
  );
}
