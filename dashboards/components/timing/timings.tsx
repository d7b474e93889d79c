import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useMemo } from 'react';
import type { JobSummary, ResultDigest } from '../../../core/protocol/summary.ts';
import type { Timing } from '../../../core/protocol/timing.ts';
import { printable } from '../../../core/reports/document.ts';
import { intervalOf, wordFor } from '../../../core/reports/timing/cells.ts';
import { change, duration, throughputOf } from '../../../core/reports/timing/number-format.ts';
import { costsOf, overviewOf } from '../../../core/reports/timing/overview.ts';
import { predictionBlocks, timingDetails } from '../../../core/reports/timing/tables.ts';
import { timings as timingsOf } from '../../api/queries.ts';
import { useParameters } from '../../state/url-parameters.ts';
import { Chart } from '../chart/chart.tsx';
import type { Palette } from '../chart/palette.ts';
import { EmptyState } from '../empty-state.tsx';
import { Facts } from '../fact-list.tsx';
import { ChoiceFilter } from '../filters.tsx';
import { Loaded } from '../loading-state.tsx';
import { Report } from '../report.tsx';
import { deviceOfJob, nameAmong } from '../runs/job-name.tsx';
import { Status } from '../status.tsx';
import type { Column } from '../table/column.ts';
import { caseColumn } from '../table/column-builders.tsx';
import { Table } from '../table/table.tsx';
import { drawChanges } from './changes-chart.ts';
import { TypeSizeMaps } from './type-size-maps.tsx';

const LEGEND = 'Every case, from the most slowed down. Filled dots are confirmed; + is slower.';
const RESULT_ORDER: Timing['result'][] = ['slower', 'faster', 'inconclusive', 'same'];

interface TimingsProps {
  repository: string;
  jobs: JobSummary[];
  /** How many rows show at first. */
  most: number;
}

/** The timings of one of these jobs: the one in the address, or else the one that slowed most. */
export function Timings({ jobs, ...rest }: TimingsProps): ReactNode {
  const { timing: named } = useParameters();
  const slowed = ({ digest }: JobSummary): number => digest?.timingCounts.slower ?? 0;
  const timed = jobs
    .filter(({ state, digest }) => state === 'done' && Object.keys(digest?.timingCounts ?? {})[0])
    .sort((a, b) => slowed(b) - slowed(a));
  const job = timed.find(({ id }) => id === named) ?? timed[0];
  if (!job?.digest) return null;
  const choices = timed.map((each): [string, string] => [
    each.id,
    `${nameAmong(each, timed)}: ${slowed(each)} slower`,
  ]);
  const choice = timed.length > 1 && (
    <ChoiceFilter name="timing" label="Timings of" bare value={job.id} choices={choices} />
  );
  return <JobTimingsPanel job={job} digest={job.digest} choice={choice} {...rest} />;
}

interface JobTimingsPanelProps extends Omit<TimingsProps, 'jobs'> {
  job: JobSummary;
  digest: ResultDigest;
  choice: ReactNode;
}

function JobTimingsPanel({
  job,
  digest,
  choice,
  repository,
  most,
}: JobTimingsPanelProps): ReactNode {
  function table(timings: Timing[]): ReactNode {
    const result = { ...digest, timings, environments: {} };
    const details = [...predictionBlocks(digest.timingSummary ?? {}), ...timingDetails(timings)];
    return (
      <Table
        title="Timing"
        note={deviceOfJob(job)}
        actions={choice}
        columns={timingColumns(repository)}
        rows={timings.filter(({ ratio }) => ratio !== null).sort(byResultAndSize)}
        keyOf={({ name }) => name}
        most={most}
        empty={
          <EmptyState title="Nothing could be timed">The job's log has what went wrong.</EmptyState>
        }
      >
        <div className="padded stack tight">
          <Facts facts={[...overviewOf(result), ...costsOf(result)]} />
          {digest.timingSummary && <Changes timings={timings} />}
          <TypeSizeMaps repository={repository} timings={timings} />
          <Report nodes={details} />
        </div>
      </Table>
    );
  }
  return <Loaded query={useQuery(timingsOf(job.id))}>{({ timings }) => table(timings)}</Loaded>;
}

function byResultAndSize(a: Timing, b: Timing): number {
  const size = ({ ratio }: Timing): number => Math.abs(Math.log(ratio ?? 1));
  return RESULT_ORDER.indexOf(a.result) - RESULT_ORDER.indexOf(b.result) || size(b) - size(a);
}

function Changes({ timings }: { timings: Timing[] }): ReactNode {
  const sorted = useMemo(
    () => timings.filter(({ ratio }) => ratio).sort((a, b) => (b.ratio ?? 1) - (a.ratio ?? 1)),
    [timings],
  );
  const draw = useCallback((palette: Palette) => drawChanges(sorted, palette), [sorted]);
  function caption(point: number | null): string {
    const timing = sorted[point ?? -1];
    return timing?.ratio ? `${change(timing.ratio)} ${printable(timing.name)}` : LEGEND;
  }
  return (
    <Chart label="The change in time of every case" height={190} draw={draw} caption={caption} />
  );
}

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

function timingColumns(repository: string): Column<Timing>[] {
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
    caseColumn(repository),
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
