import type { ReactNode } from 'react';
import { printable } from '../../../core/reports/document.ts';
import { grouped } from '../../../core/text-format.ts';
import type { CellValue, Column } from './column.ts';

function onPage<Row>(columns: Column<Row>[]): Column<Row>[] {
  return columns.filter(({ only }) => only !== 'csv');
}

function classOf<Row>({ align, grows, wraps, below, only }: Column<Row>): string {
  const names = [
    align,
    grows && 'grows',
    wraps && 'wraps',
    below && 'below',
    only && `${only}-only`,
  ];
  return names.filter(Boolean).join(' ');
}

export function Head<Row>({ columns }: { columns: Column<Row>[] }): ReactNode {
  return (
    <thead>
      <tr>
        {onPage(columns).map((column, place) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: two targets' columns can share a title.
          <th key={place} scope="col" className={classOf(column)}>
            {column.header ?? column.title}
          </th>
        ))}
      </tr>
    </thead>
  );
}

export function Cells<Row>({ columns, row }: { columns: Column<Row>[]; row: Row }): ReactNode {
  return onPage(columns).map((column, place) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: as above.
    <td key={place} className={classOf(column)}>
      {column.cell ? column.cell(row) : plainly(column.value(row))}
    </td>
  ));
}

function plainly(value: CellValue): string {
  return typeof value === 'number' ? grouped(value) : printable(value ?? '');
}
