import { stringify } from 'csv-stringify/browser/esm/sync';
import { printable } from '../../../core/reports/document.ts';
import type { Column } from './column.ts';

/** Saves the rows as a file. A spreadsheet reads none of its cells as a formula. */
export function saveCsv<Row>(name: string, columns: Column<Row>[], rows: Row[]): void {
  const records = rows.map((row) => columns.map(({ value }) => value(row)));
  const titles = columns.map(({ title, unit }) => (unit ? `${title} (${unit})` : title));
  const text = stringify([titles, ...records], {
    // Without the mark, Excel reads `µs` and names in other scripts as Windows-1252.
    bom: true,
    escape_formulas: true,
    cast: { string: printable },
  });
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([text], { type: 'text/csv' }));
  link.download = `${name.toLowerCase().replace(/\W+/g, '-')}.csv`;
  link.click();
  URL.revokeObjectURL(link.href);
}
