import { useVirtualizer } from '@tanstack/react-virtual';
import { type ReactNode, useRef } from 'react';
import { Scroller } from '../scroller.tsx';
import { Cells, Head } from './cells.tsx';
import type { Column } from './column.ts';
import './table.css';

const ROW_HEIGHT = 30;

interface LongTableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
}

/** Holds any number of rows of one line each, and draws only those in sight. */
export function LongTable<Row>({ label, columns, rows }: LongTableProps<Row>): ReactNode {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    initialRect: { width: innerWidth, height: innerHeight },
    overscan: 6,
  });
  const inSight = virtualizer.getVirtualItems();
  const first = inSight[0]?.index ?? 0;
  const after = first + inSight.length;
  const room = {
    '--row-height': `${ROW_HEIGHT}px`,
    '--above': `${first * ROW_HEIGHT}px`,
    '--below': `${(rows.length - after) * ROW_HEIGHT}px`,
  };
  return (
    <Scroller label={label} className="long-table" ref={scroller} style={room}>
      <table className="table" aria-rowcount={rows.length + 1}>
        <Head columns={columns} />
        <tbody>
          {inSight.map(({ index }) => (
            <tr key={index} aria-rowindex={index + 2}>
              {rows[index] && <Cells columns={columns} row={rows[index]} />}
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
