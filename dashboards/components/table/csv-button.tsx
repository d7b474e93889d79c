import type { ReactNode } from 'react';
import { Icon } from '../icon.tsx';
import type { Column } from './column.ts';

interface CsvButtonProps<Row> {
  name: string;
  columns: Column<Row>[];
  rows: Row[];
}

export function CsvButton<Row>({ name, columns, rows }: CsvButtonProps<Row>): ReactNode {
  async function save(): Promise<void> {
    const { saveCsv } = await import('./csv.ts');
    saveCsv(name, columns, rows);
  }
  return (
    <button type="button" className="quiet" onClick={save}>
      <Icon name="download" />
      CSV<span className="visually-hidden"> of {name}</span>
    </button>
  );
}
