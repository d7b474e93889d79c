import type { ReactNode } from 'react';
import type { Timing } from '../../../core/protocol/timing.ts';
import { intervalOf, wordFor } from '../../../core/reports/timing/cells.ts';
import { change, duration, throughputOf } from '../../../core/reports/timing/number-format.ts';
import { CaseLink } from '../links.tsx';
import { Status } from '../status.tsx';
import type { Column } from '../table/column.ts';

function timeColumn(title: string, side: 'base' | 'head'): Column<Timing> {
  return {
    title,
    unit: 'µs',
    value: (timing) => timing[side]?.microseconds,
    cell: (timing) => timing[side] && duration(timing[side].microseconds),
    align: 'right',
    only: 'wide',
  };
}

export function timingColumns(repository: string): Column<Timing>[] {
  return [
    { title: 'Result', value: wordFor, cell: (timing) => <Result timing={timing} /> },
    {
      title: 'Change',
      unit: 'head over base',
      value: ({ ratio }) => ratio,
      cell: ({ ratio }) => ratio && change(ratio),
      align: 'right',
    },
    {
      title: '95% interval',
      unit: 'low',
      value: ({ interval }) => interval?.low,
      cell: (timing) => <span className="muted">{intervalOf([timing])}</span>,
    },
    { title: '95% interval (high)', value: ({ interval }) => interval?.high, only: 'csv' },
    {
      title: 'Case',
      value: ({ name }) => name,
      cell: ({ name }) => <CaseLink repository={repository} name={name} />,
      below: true,
      grows: true,
    },
    timeColumn('Base', 'base'),
    timeColumn('Head', 'head'),
    { title: 'Throughput', value: throughputOf, align: 'right', only: 'wide' },
    { title: 'Pairs', value: ({ pairs }) => pairs, align: 'right', only: 'wide' },
  ];
}

function Result({ timing }: { timing: Timing }): ReactNode {
  return (
    <Status of={timing.result}>
      {timing.doubt && <span className="sentence">{wordFor(timing)}</span>}
    </Status>
  );
}
