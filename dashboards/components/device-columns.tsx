import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { FleetDevice } from '../../core/protocol/fleet.ts';
import { printable } from '../../core/reports/document.ts';
import { count } from '../../core/text-format.ts';
import { Tag } from './status.tsx';
import type { StatusName } from './status-styles.ts';
import type { Column } from './table/column.ts';
import { statusLabelColumn } from './table/column-builders.tsx';

export const keyOfDevice = ({ agent, device }: FleetDevice): string => `${agent.id}/${device.id}`;

export function nameOfDevice({ agent, device }: FleetDevice): string {
  return printable(`${device.name} on ${agent.name}`);
}

export const isOutOfService = ({ state, drain, agent, fitness }: FleetDevice): boolean =>
  state === 'offline' || drain !== null || agent.pause !== null || fitness.quarantine !== null;

/** A drained or paused device is busy until its task ends. */
export function statusOfDevice({ state, drain, agent, fitness }: FleetDevice): StatusName {
  if (fitness.quarantine) return 'quarantined';
  if (state !== 'idle') return state;
  if (drain) return 'drained';
  if (agent.pause) return 'paused';
  return fitness.state === 'unchecked' ? 'unchecked' : state;
}

export const DEVICE_COLUMNS: Column<FleetDevice>[] = [
  statusLabelColumn('State', statusOfDevice),
  { title: 'Device', value: nameOfDevice, cell: (it) => <DeviceName it={it} />, grows: true },
];

function DeviceName({ it }: { it: FleetDevice }): ReactNode {
  const { device, agent, drain } = it;
  const { quarantine, strikes } = it.fitness;
  return (
    <>
      <Link to="/fleet/$agent/$device" params={{ agent: agent.id, device: device.id }}>
        {printable(device.name)}
      </Link>{' '}
      {device.type === 'cpu' && <Tag warns>software</Tag>}{' '}
      {!quarantine && strikes.length > 0 && <Tag warns>{count(strikes.length, 'strike')}</Tag>}
      <div className="muted small">
        {printable(`${agent.name}, ${agent.host.os} ${agent.host.arch}`)}
        {agent.version && printable(`, vklab ${agent.version}`)}
        {agent.pause && printable(`. Paused: ${agent.pause}`)}
        {drain && printable(`. Drained by ${[drain.by, drain.reason].filter(Boolean).join(': ')}`)}
      </div>
      {quarantine && <div className="muted small">{printable(quarantine.reason)}</div>}
    </>
  );
}
