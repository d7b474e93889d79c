import { type ReactNode, useState } from 'react';
import { grouped } from '../../../core/text-format.ts';
import { Panel, type PanelProps } from '../panel.tsx';
import { Scroller } from '../scroller.tsx';
import { Cells, Head } from './cells.tsx';
import type { Column } from './column.ts';
import { CsvButton } from './csv-button.tsx';
import './table.css';

export interface TableProps<Row> extends Omit<PanelProps, 'children'> {
  columns: Column<Row>[];
  rows: Row[];
  keyOf: (row: Row) => string;
  /** Shown in place of a table with no rows. */
  empty?: ReactNode;
  /** Rows past this many wait behind a button. The CSV has them all. */
  most?: number;
  /** Goes between the title and the rows, as filters do. */
  children?: ReactNode;
  footer?: ReactNode;
  /** The first column and the header stay in sight while the rest scrolls. */
  matrix?: boolean;
}

/** A panel with a table that can be saved as CSV. */
export function Table<Row>(props: TableProps<Row>): ReactNode {
  const { title, note, actions, columns, rows, keyOf, empty, most, children, footer } = props;
  const [isWhole, setWhole] = useState(false);
  const shown = isWhole ? rows : rows.slice(0, most);
  const isStacked = columns.some(({ below }) => below);
  const csv = rows.length > 0 && <CsvButton name={title} columns={columns} rows={rows} />;
  return (
    <Panel
      title={title}
      note={note}
      actions={
        <>
          {actions}
          {csv}
        </>
      }
    >
      {children}
      {rows.length === 0 ? (
        empty
      ) : (
        <Scroller label={title} className={props.matrix ? 'matrix' : ''}>
          <table className={isStacked ? 'table stacked' : 'table'}>
            <Head columns={columns} />
            <tbody>
              {shown.map((row) => (
                <tr key={keyOf(row)}>
                  <Cells columns={columns} row={row} />
                </tr>
              ))}
            </tbody>
          </table>
        </Scroller>
      )}
      {shown.length < rows.length && (
        <footer className="table-footer">
          <button type="button" className="quiet" onClick={() => setWhole(true)}>
            Show all {grouped(rows.length)}
          </button>
        </footer>
      )}
      {footer && <footer className="table-footer row">{footer}</footer>}
    </Panel>
  );
}
