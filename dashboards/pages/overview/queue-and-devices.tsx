import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { FleetDevice } from '../../../core/protocol/fleet.ts';
import type { QueuedJob } from '../../../core/protocol/queue.ts';
import { fleet, queue } from '../../api/queries.ts';
import { DEVICE_COLUMNS, isOutOfService, keyOfDevice } from '../../components/device-columns.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { ProgressLine } from '../../components/meter.tsx';
import { JobName, nameOfJob } from '../../components/runs/job-name.tsx';
import { RunName, titleOf } from '../../components/runs/run-name.tsx';
import { Status } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { agoColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

const QUEUE_COLUMNS: Column<QueuedJob>[] = [
  {
    title: 'State',
    value: ({ state }) => state,
    cell: ({ state, stranded }) => <Status of={stranded ? 'stranded' : state} />,
  },
  { title: 'Job', value: nameOfJob, cell: (job) => <JobName job={job} /> },
  {
    title: 'Run',
    value: ({ run }) => titleOf(run),
    cell: ({ run, progress }) => (
      <>
        <RunName run={run} />
        <div className="muted small">{progress && <ProgressLine progress={progress} />}</div>
      </>
    ),
    grows: true,
  },
];

export function Queue(): ReactNode {
  return (
    <Loaded query={useQuery(queue)}>
      {({ jobs, running, queued }) => (
        <Table
          title="Queue"
          note={jobs.length > 0 && `${running} running, ${queued} waiting`}
          columns={QUEUE_COLUMNS}
          rows={jobs}
          keyOf={({ id }) => id}
          most={5}
          empty={<p className="padded muted">Nothing runs or waits.</p>}
        />
      )}
    </Loaded>
  );
}

const OUT_OF_SERVICE_COLUMNS: Column<FleetDevice>[] = [
  ...DEVICE_COLUMNS,
  agoColumn('Last seen', ({ agent }) => agent.lastSeenAt, { align: 'right' }),
];

export function OutOfServiceDevices(): ReactNode {
  return (
    <Loaded query={useQuery(fleet)}>
      {({ devices }) => (
        <Table
          title="Offline or drained"
          columns={OUT_OF_SERVICE_COLUMNS}
          rows={devices.filter(isOutOfService)}
          keyOf={keyOfDevice}
          most={5}
          empty={
            <p className="padded muted">
              None. The whole <Link to="/fleet">fleet</Link> is at work or ready for it.
            </p>
          }
        />
      )}
    </Loaded>
  );
}
