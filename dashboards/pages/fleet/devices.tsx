import type { ReactNode } from 'react';
import { driverVersionOf } from '../../../core/devices/classes.ts';
import { type FleetDevice, RECENT_DAYS } from '../../../core/protocol/fleet.ts';
import { printable } from '../../../core/reports/document.ts';
import { count, percent } from '../../../core/text-format.ts';
import { DEVICE_COLUMNS, isOutOfService, keyOfDevice } from '../../components/device-columns.tsx';
import { DrainButton } from '../../components/drain-button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { JobLink } from '../../components/links.tsx';
import { Meter, ProgressLine } from '../../components/meter.tsx';
import { Status } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';
import { Ago } from '../../components/time.tsx';

const COLUMNS: Column<FleetDevice>[] = [
  ...DEVICE_COLUMNS,
  {
    title: 'Driver',
    value: ({ device }) => `${device.driver.name} ${driverVersionOf(device)}`,
    wraps: true,
    only: 'wide',
  },
  {
    title: 'Now',
    value: ({ work }) => work?.target,
    cell: (it) => <Work it={it} />,
    wraps: true,
    only: 'wide',
  },
  {
    title: 'Load',
    value: ({ load }) => load.busy,
    cell: ({ load }) => (
      <>
        <Meter share={load.busy} />
        {percent(load.busy)}
      </>
    ),
    only: 'widest',
  },
  { title: 'Waiting', value: ({ load }) => load.queued, align: 'right', only: 'widest' },
  {
    title: 'Faults',
    value: ({ health }) => health.faults,
    cell: ({ health: { faults, attempts } }) => (
      <Status of={faults > 0 ? 'missed' : 'done'}>
        {faults} in {count(attempts, 'task')}
      </Status>
    ),
    only: 'wide',
  },
  {
    title: 'Drain',
    header: <span className="visually-hidden">Action</span>,
    value: ({ drain }) => drain?.at,
    cell: (it) => <DrainButton it={it} quiet />,
    align: 'right',
  },
];

export function Devices({ devices }: { devices: FleetDevice[] }): ReactNode {
  return (
    <Table
      title="Devices"
      note={`Load and faults are of the last ${RECENT_DAYS} days`}
      columns={COLUMNS}
      rows={devices.toSorted((a, b) => Number(isOutOfService(b)) - Number(isOutOfService(a)))}
      keyOf={keyOfDevice}
      empty={<EmptyState title="No device is enrolled">Add a machine, as shown below.</EmptyState>}
    />
  );
}

function Work({ it: { work, agent } }: { it: FleetDevice }): ReactNode {
  if (!agent.connected) {
    return (
      <span className="muted">
        Last seen <Ago time={agent.lastSeenAt} />
      </span>
    );
  }
  return (
    work && (
      <>
        <JobLink id={work.jobId}>{printable(work.target)}</JobLink>
        <div className="muted small">
          {work.progress && <ProgressLine progress={work.progress} />}
        </div>
      </>
    )
  );
}
