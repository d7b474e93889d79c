import type { ReactNode } from 'react';
import type { CaseHistory, HistoryNight } from '../../../core/protocol/history.ts';
import { printable } from '../../../core/reports/document.ts';
import { percent } from '../../../core/text-format.ts';
import { type NightBar, Strip, StripLegend } from '../../components/nights/history-strip.tsx';
import { describeMark } from '../../components/nights/series-panel.tsx';
import { keyOfTrack, pointColumn } from '../../components/nights/track-columns.tsx';
import { bySeverity, labelOf, toneOf } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { statusColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

type Track = CaseHistory['tracks'][number];
type Row = Omit<Track, 'outcomes'> & NonNullable<Track['outcomes']>;

const BOUNDARY_COLUMNS = [
  pointColumn<Row>('Last good', ({ lastGood }) => lastGood),
  pointColumn<Row>('First bad', ({ firstBad }) => firstBad),
].map((column): Column<Row> => ({ ...column, only: 'wide' }));

export function Outcomes({ history: { nights, tracks } }: { history: CaseHistory }): ReactNode {
  const rows = tracks
    .flatMap(({ outcomes, ...track }): Row[] => (outcomes ? [{ ...track, ...outcomes }] : []))
    .sort((a, b) => bySeverity(a.state, b.state));
  if (rows.length === 0) return null;
  const columns: Column<Row>[] = [
    statusColumn('Now', ({ state }) => state),
    {
      title: 'Target',
      value: ({ target, lineage }) => `${target} (${lineage})`,
      cell: (row) => <Target row={row} nights={nights} />,
      wraps: true,
    },
    {
      title: 'By night',
      value: ({ states }) => states.map((state) => state ?? 'not-run').join(' '),
      cell: (row) => <Strip bars={barsOf(row, nights)} />,
      grows: true,
      below: true,
    },
    ...(rows.some(({ firstBad }) => firstBad) ? BOUNDARY_COLUMNS : []),
    {
      title: 'Flakes',
      value: ({ flakeRate }) => flakeRate,
      cell: ({ flakeRate }) => flakeRate !== null && percent(flakeRate),
      align: 'right',
      only: 'wide',
    },
  ];
  const legend = (
    <StripLegend
      entries={[
        ['good', 'Passed'],
        ['doubtful', 'Flaky'],
        ['bad', 'Failed'],
        ['quiet', 'Unsupported, or not run'],
        ['marked', 'New driver'],
      ]}
    />
  );
  return (
    <Table title="Outcomes" columns={columns} rows={rows} keyOf={keyOfTrack} footer={legend} />
  );
}

function Target({ row, nights }: { row: Row; nights: HistoryNight[] }): ReactNode {
  const driver = row.marks.findLast(({ kind }) => kind === 'driver');
  return (
    <>
      {printable(row.target)}
      <div className="muted small">{printable(row.lineage)}</div>
      {driver && <div className="muted small">{describeMark(driver, nights)}</div>}
    </>
  );
}

function barsOf({ states, marks }: Row, nights: HistoryNight[]): NightBar[] {
  return nights.map((night, place) => {
    const state = states[place] ?? 'not-run';
    const marked = marks.some(({ kind, runId }) => kind === 'driver' && runId === night.runId);
    const words = labelOf(state) + (marked ? ', with a new driver' : '');
    return { night, href: `/runs/${night.runId}`, tone: toneOf(state), words, marked };
  });
}
