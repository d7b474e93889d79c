import type { ReactNode } from 'react';
import { describeResuming } from '../../core/health/resuming.ts';
import type { FleetDevice } from '../../core/protocol/fleet.ts';
import { path, post } from '../api/request.ts';
import { Action } from './action.tsx';
import { nameOfDevice } from './devices.tsx';

export function DrainAction({ it, quiet }: { it: FleetDevice; quiet?: boolean }): ReactNode {
  const device = path`/api/agents/${it.agent.id}/devices/${it.device.id}`;
  return it.drain || it.fitness.quarantine ? (
    <Action
      key="resume"
      label="Resume"
      icon="repeat"
      right="operate"
      question={it.fitness.quarantine ? 'Try this device now?' : 'Give this device tasks again?'}
      perform={() => post(`${device}/resume`)}
      quiet={quiet}
    >
      {nameOfDevice(it)}: {describeResuming(it.fitness)}
    </Action>
  ) : (
    <Action
      key="drain"
      label="Drain"
      icon="pause"
      right="operate"
      question="Drain this device?"
      note={{ label: 'Reason', required: false, maxLength: 256 }}
      perform={(reason) => post(`${device}/drain`, { reason })}
      quiet={quiet}
    >
      {nameOfDevice(it)} finishes its task, and gets no other until it is resumed.
    </Action>
  );
}
