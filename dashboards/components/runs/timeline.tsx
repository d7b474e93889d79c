import type { ReactNode } from 'react';
import type { Attempt, JobSummary } from '../../../core/protocol/summary.ts';
import { JobLink } from '../links.tsx';
import { Words } from '../report.tsx';
import { Status } from '../status.tsx';
import type { Column } from '../table/column.ts';
import { Table } from '../table/table.tsx';
import { lengthOf, useNow } from '../time.tsx';
import { nameAmong } from './job-name.tsx';
import './timeline.css';

const PHASES = ['Queue', 'Build', 'Test'] as const;

interface Lane {
  job: JobSummary;
  name: string;
  /** Missing while the job has never been leased. */
  attempt?: Attempt;
  /** When each phase began, and when the last ended. One that was never reached takes no time. */
  moments: number[];
}

interface TimelineProps {
  jobs: JobSummary[];
  run: { createdAt: string; finishedAt: string | null };
}

export function Timeline({ jobs, run: { createdAt, finishedAt } }: TimelineProps): ReactNode {
  const now = useNow(finishedAt ? null : 1000);
  const until = finishedAt ? Date.parse(finishedAt) : now;
  const start = Date.parse(createdAt);
  const lanes = jobs.flatMap((job): Lane[] => {
    const name = nameAmong(job, jobs);
    if (job.timeline.length === 0) return [{ job, name, moments: [start, until, until, until] }];
    return job.timeline.map((attempt) => ({
      job,
      name,
      attempt,
      moments: momentsOf(attempt, until),
    }));
  });
  const length = Math.max(...lanes.map(({ moments }) => (moments.at(-1) ?? start) - start), 1);

  const columns: Column<Lane>[] = [
    { title: 'Job', value: nameOfLane, cell: (lane) => <LaneLink lane={lane} /> },
    { title: 'Agent', value: ({ attempt }) => attempt?.agent, only: 'wide' },
    {
      title: 'Ending',
      header: <Legend />,
      value: ({ attempt }) => attempt?.ending,
      cell: (lane) => <Bar lane={lane} start={start} length={length} />,
      grows: true,
    },
    ...PHASES.map(
      (title, phase): Column<Lane> => ({
        title,
        unit: 's',
        value: (lane) => spent(lane, phase) / 1000,
        cell: (lane) => spent(lane, phase) > 0 && lengthOf(spent(lane, phase)),
        align: 'right',
        only: 'wide',
      }),
    ),
  ];
  const keyOf = ({ job, attempt }: Lane): string => attempt?.id ?? job.id;
  return <Table title="Timeline" columns={columns} rows={lanes} keyOf={keyOf} most={24} />;
}

function momentsOf({ queuedAt, startedAt, builtAt, endedAt }: Attempt, until: number): number[] {
  const moments = [queuedAt, startedAt, builtAt ?? endedAt, endedAt];
  return moments.map((moment) => (moment ? Date.parse(moment) : until));
}

function spent({ moments }: Lane, phase: number): number {
  return Math.max((moments[phase + 1] ?? 0) - (moments[phase] ?? 0), 0);
}

function nameOfLane({ job, name, attempt }: Lane): string {
  return job.slices && attempt ? `${name}, slice ${attempt.slice + 1}` : name;
}

function LaneLink({ lane }: { lane: Lane }): ReactNode {
  return (
    <JobLink id={lane.job.id} search={{ tab: 'log', attempt: lane.attempt?.id }}>
      <span className="long-name">{nameOfLane(lane)}</span>
    </JobLink>
  );
}

function Legend(): ReactNode {
  return PHASES.map((phase) => (
    <span key={phase} className="phase-key">
      <i data-phase={phase} /> {phase}
    </span>
  ));
}

function Bar({ lane, start, length }: { lane: Lane; start: number; length: number }): ReactNode {
  const share = (milliseconds: number): string => `${(100 * milliseconds) / length}%`;
  const { ending, reason } = lane.attempt ?? {};
  return (
    <>
      <div className="lane">
        <i style={{ width: share((lane.moments[0] ?? start) - start) }} />
        {PHASES.map((name, phase) => (
          <i key={name} data-phase={name} style={{ width: share(spent(lane, phase)) }} />
        ))}
      </div>
      {ending === 'built' && <p className="small">Built for the device that runs it</p>}
      {ending && ending !== 'completed' && ending !== 'built' && (
        <p className="small">
          <Status of="missed">
            <span className="sentence">{ending.replace('-', ' ')}:</span>
          </Status>{' '}
          <Words text={reason ?? ''} />
        </p>
      )}
    </>
  );
}
