import type { ReactNode } from 'react';
import { describeResuming } from '../../core/health/quarantine.ts';
import type { FleetDevice } from '../../core/protocol/fleet.ts';
import { post } from '../api/request.ts';
import { ActionButton } from './action-button.tsx';
import { nameOfDevice } from './device-columns.tsx';

export function DrainButton({ it, quiet }: { it: FleetDevice; quiet?: boolean }): ReactNode {
  const params = { id: it.agent.id, device: it.device.id };
  const resume = (it.drain || it.fitness.quarantine) && (
    <ActionButton
      label="Resume"
      icon="repeat"
      right="operate"
      question={it.fitness.quarantine ? 'Try this device now?' : 'Give this device tasks again?'}
      perform={() => post('POST /api/agents/:id/devices/:device/resume', params)}
      quiet={quiet}
    >
      {nameOfDevice(it)}: {describeResuming(it.fitness)}
    </ActionButton>
  );
  // A drain also keeps the lab from resetting a quarantined device under someone's hands.
  const drain = !it.drain && (
    <ActionButton
      label="Drain"
      icon="pause"
      right="operate"
      question="Drain this device?"
      note={{ label: 'Reason', required: false, maxLength: 256 }}
      perform={(reason) =>
        post('POST /api/agents/:id/devices/:device/drain', { ...params, body: { reason } })
      }
      quiet={quiet}
    >
      {nameOfDevice(it)} finishes its task, and gets no other task and no check until it is resumed.
    </ActionButton>
  );
  return (
    <>
      {drain} {resume}
    </>
  );
}
