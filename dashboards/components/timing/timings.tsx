import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useCallback, useMemo } from 'react';
import type { Digest, JobSummary } from '../../../core/protocol/summary.ts';
import type { Timing } from '../../../core/protocol/timing.ts';
import { printable } from '../../../core/reports/document.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import { costsOf, overviewOf } from '../../../core/reports/timing/overview.ts';
import { timingDetails } from '../../../core/reports/timing/tables.ts';
import { timings as timingsOf } from '../../api/runs.ts';
import { useParameters } from '../../state/url-parameters.ts';
import { Chart } from '../chart/chart.tsx';
import type { Palette } from '../chart/palette.ts';
import { EmptyState } from '../empty-state.tsx';
import { Facts } from '../fact-list.tsx';
import { ChoiceFilter } from '../filters.tsx';
import { Loaded } from '../loading-state.tsx';
import { Report } from '../report.tsx';
import { deviceOfJob, nameOfJob } from '../runs/job-name.tsx';
import { Table } from '../table/table.tsx';
import { drawChanges } from './changes-chart.ts';
import { timingColumns } from './columns.tsx';

const LEGEND = 'Every case, from the most slowed down. Filled dots are confirmed; + is slower.';
const GRAVITY: Timing['result'][] = ['slower', 'faster', 'inconclusive', 'same'];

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
    `${nameOfJob(each)}: ${slowed(each)} slower`,
  ]);
  const choice = timed.length > 1 && (
    <ChoiceFilter name="timing" label="Timings of" bare value={job.id} choices={choices} />
  );
  return <OfJob job={job} digest={job.digest} choice={choice} {...rest} />;
}

interface OfJobProps extends Omit<TimingsProps, 'jobs'> {
  job: JobSummary;
  digest: Digest;
  choice: ReactNode;
}

function OfJob({ job, digest, choice, repository, most }: OfJobProps): ReactNode {
  function table(timings: Timing[]): ReactNode {
    const result = { ...digest, timings, environments: {} };
    const details = timingDetails(timings);
    return (
      <Table
        title="Timing"
        note={deviceOfJob(job)}
        actions={choice}
        columns={timingColumns(repository)}
        rows={timings.filter(({ ratio }) => ratio !== null).sort(byWeight)}
        keyOf={({ name }) => name}
        most={most}
        empty={
          <EmptyState title="Nothing could be timed">The job's log has what went wrong.</EmptyState>
        }
      >
        <div className="padded stack tight">
          <Facts facts={[...overviewOf(result), ...costsOf(result)]} />
          {digest.timingSummary && <Changes timings={timings} />}
          <Report nodes={details} />
        </div>
      </Table>
    );
  }
  return <Loaded query={useQuery(timingsOf(job.id))}>{({ timings }) => table(timings)}</Loaded>;
}

function byWeight(a: Timing, b: Timing): number {
  const size = ({ ratio }: Timing): number => Math.abs(Math.log(ratio ?? 1));
  return GRAVITY.indexOf(a.result) - GRAVITY.indexOf(b.result) || size(b) - size(a);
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
