import type { ReactNode } from 'react';
import {
  type CaseSample,
  type PathChange,
  STATISTICS,
  type Statistic,
} from '../../../core/protocol/pipelines.ts';
import type { JobSummary } from '../../../core/protocol/summary.ts';
import {
  casesText,
  type DeviceRow,
  deviceRows,
  pathText,
  STATISTIC_TITLES,
  statisticText,
} from '../../../core/reports/compilation.ts';
import { grouped } from '../../../core/text-format.ts';
import type { Column } from '../table/column.ts';
import { wordsColumn } from '../table/column-builders.tsx';
import { Table } from '../table/table.tsx';
import { deviceOfJob } from './job-name.tsx';

const GPU: Column<{ device: string }> = {
  title: 'GPU',
  value: ({ device }) => device,
  wraps: true,
};

const CASES: Column<{ cases: CaseSample }> = {
  title: 'Cases',
  value: ({ cases }) => casesText(cases),
  cell: ({ cases }) => <span title={cases.examples.join('\n')}>{casesText(cases)}</span>,
  wraps: true,
};

const PIPELINE: Column<DeviceRow> = {
  title: 'Pipeline',
  value: ({ name }) => name,
  cell: ({ name, constants }) => <code title={`Constants: ${constants.join(', ')}`}>{name}</code>,
  grows: true,
};

/** A phone has room only for the statistics that moved. */
function figureColumn(statistic: Statistic, rows: DeviceRow[]): Column<DeviceRow> {
  const hasMoved = rows.some(({ worse, better }) => [...worse, ...better].includes(statistic));
  return {
    title: STATISTIC_TITLES[statistic],
    value: (row) => statisticText(row, statistic),
    cell(row) {
      const text = statisticText(row, statistic);
      return row.worse.includes(statistic) ? <strong data-tone="bad">{text}</strong> : text;
    },
    align: 'right',
    only: hasMoved ? undefined : 'wide',
  };
}

const PATH_COLUMNS: Column<PathChange & { device: string }>[] = [
  GPU,
  CASES,
  wordsColumn('Base dispatches', (path) => pathText(path, 'from'), { wraps: true }),
  wordsColumn('Head dispatches', (path) => pathText(path, 'to'), { wraps: true, grows: true }),
];

function shareNote(shown: number, totals: number[]): string {
  const total = totals.reduce((sum, each) => sum + each, 0);
  return shown < total ? ` ${grouped(shown)} of ${grouped(total)}; the JSON report has all.` : '';
}

/** What the drivers' compilers made of the change, on each GPU that was asked. */
export function Compilations({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const gpus = jobs.flatMap((job) => {
    const compilation = job.digest?.compilation;
    return compilation ? [{ device: deviceOfJob(job), compilation }] : [];
  });
  const rows = deviceRows(gpus);
  const paths = gpus.flatMap(({ device, compilation }) =>
    compilation.paths.map((path) => ({ ...path, device })),
  );
  const totalsOf = (count: 'statisticsCount' | 'pathCount'): number[] =>
    gpus.map(({ compilation }) => compilation[count]);
  return (
    <>
      {rows.length > 0 && (
        <Table
          title="Compiler statistics"
          note={`Worst first.${shareNote(rows.length, totalsOf('statisticsCount'))}`}
          columns={[
            PIPELINE,
            GPU,
            ...STATISTICS.map((it) => figureColumn(it, rows)),
            { ...CASES, only: 'wide' },
          ]}
          rows={rows}
          keyOf={(row) => JSON.stringify(row)}
          most={12}
        />
      )}
      {paths.length > 0 && (
        <Table
          title="Cases that take another path"
          note={shareNote(paths.length, totalsOf('pathCount'))}
          columns={PATH_COLUMNS}
          rows={paths}
          keyOf={(path) => JSON.stringify(path)}
          most={6}
        />
      )}
    </>
  );
}
