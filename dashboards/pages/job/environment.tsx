import type { ReactNode } from 'react';
import type { JobPage } from '../../../core/protocol/summary.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';

export function Environment({ job }: { job: JobPage }): ReactNode {
  const { head = {}, base } = job.environments;
  const keys = Object.keys({ ...head, ...base }).sort();
  const onBase = (key: string): string =>
    !base || base[key] === head[key] ? '' : (base[key] ?? 'not set');
  const differs = keys.some(onBase);
  const columns: Column<string>[] = [
    { title: 'Key', value: (key) => key, wraps: true },
    { title: 'Head', value: (key) => head[key] ?? 'not set', grows: true },
    {
      title: 'Base, where it differs',
      value: onBase,
      wraps: true,
      only: differs ? undefined : 'csv',
    },
  ];
  return (
    <Table
      title="Environment"
      note={base && !differs && 'The same for base and head'}
      columns={columns}
      rows={keys}
      keyOf={(key) => key}
      empty={
        <EmptyState title="No environment is on record">
          It is shown once the job has run on a device. Until then, see its log.
        </EmptyState>
      }
    />
  );
}
