import type { ReactNode } from 'react';

export type CellValue = string | number | null | undefined;

/** One definition serves a table on the page and its CSV. */
export interface Column<Row> {
  title: string;
  /** What the CSV holds, and what the page shows where there is no `cell`. */
  value: (row: Row) => CellValue;
  cell?: (row: Row) => ReactNode;
  /** Follows the title in the CSV, whose figures are bare. */
  unit?: string;
  /** In place of `title` on the page. */
  header?: ReactNode;
  align?: 'right';
  /** Takes the room that the others leave. */
  grows?: boolean;
  /** Breaks its long values over lines. */
  wraps?: boolean;
  /** On a narrow screen it gets a line of its own, and the table goes without its header. */
  below?: boolean;
  /** Kept off a phone, off a small laptop too, or off every screen. The CSV always has it. */
  only?: 'wide' | 'widest' | 'csv';
}
