import type { ReactNode } from 'react';
import { STRIKE_DAYS, STRIKES_TO_QUARANTINE } from '../../../core/health/quarantine.ts';
import type { FleetDevice } from '../../../core/protocol/fleet.ts';
import type { Check, CheckCause, Fitness, Strike } from '../../../core/protocol/health.ts';
import { printable } from '../../../core/reports/document.ts';
import { JobLink } from '../../components/links.tsx';
import { Banner, Status } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { agoColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';
import { Ago, momentOf } from '../../components/time.tsx';

const CAUSES: Record<CheckCause, string> = {
  joined: 'Joined or rebooted',
  trouble: 'After trouble',
  interval: 'Routine',
  quarantine: 'In quarantine',
};

const WHEN = agoColumn('When', ({ at }: { at: string }) => at);

const CHECKS: Column<Check>[] = [
  WHEN,
  {
    title: 'Outcome',
    value: ({ outcome }) => outcome,
    cell: ({ outcome }) => <Status of={outcome ?? 'unreported'} />,
  },
  {
    title: 'Why',
    value: ({ cause, recovery }) => (recovery ? `After a ${recovery}` : CAUSES[cause]),
    only: 'wide',
  },
  { title: 'Detail', value: ({ detail }) => printable(detail), wraps: true, grows: true },
];

const STRIKES: Column<Strike>[] = [
  WHEN,
  {
    title: 'Strike',
    value: ({ reason }) => printable(reason),
    cell: ({ reason, jobId }) =>
      jobId ? <JobLink id={jobId}>{printable(reason)}</JobLink> : printable(reason),
    wraps: true,
    grows: true,
  },
];

export function Quarantine({ it }: { it: FleetDevice }): ReactNode {
  const { quarantine, strikes, retrial } = it.fitness;
  if (!quarantine) return null;
  const test = strikes.length > 0 ? 'a check, and a retrial of each strike' : 'a check';
  return (
    <Banner of="quarantined" title={`Quarantined since ${momentOf(quarantine.since)}`}>
      <p>{printable(quarantine.reason)}</p>
      {retrial && <LatestRetrial {...retrial} />}
      <p>
        It takes tasks again once it has passed {test}. {nextTryOf(it, quarantine.nextTryAt)}
      </p>
      <p>
        <strong>What to do:</strong> {it.drain ? 'Look' : 'Drain it, and look'} at its driver,
        cooling, power and clocks. Resume then has it tried at once. To retire its machine, run{' '}
        <code>vklab token revoke {it.agent.id}</code>.
      </p>
    </Banner>
  );
}

const RETRIALS = { running: 'has not ended', passed: 'passed', failed: 'failed' };

function LatestRetrial({ at, outcome, jobId }: NonNullable<Fitness['retrial']>): ReactNode {
  const words = `Its latest retrial ${RETRIALS[outcome]}`;
  return (
    <p>
      {jobId ? <JobLink id={jobId}>{words}</JobLink> : words}. It began <Ago time={at} />.
    </p>
  );
}

function nextTryOf({ agent, drain, fitness }: FleetDevice, nextTryAt: string): string {
  if (!agent.connected) return 'The lab tries nothing while its agent is offline.';
  if (drain) return 'The lab tries nothing while it is drained.';
  if (agent.pause) return 'The lab tries nothing while its agent is paused.';
  if (fitness.retrial?.outcome === 'running') return '';
  return `The lab checks it again from ${momentOf(nextTryAt)}, if its host is free.`;
}

export function HealthRecord({ strikes, checks }: Pick<Fitness, 'strikes' | 'checks'>): ReactNode {
  const rule = `Strikes in ${STRIKES_TO_QUARANTINE} changes within ${STRIKE_DAYS} days quarantine it`;
  return (
    <>
      {strikes.length > 0 && (
        <Table
          title="Strikes"
          note={rule}
          columns={STRIKES}
          rows={strikes}
          keyOf={({ at }) => at}
        />
      )}
      {checks.length > 0 && (
        <Table title="Checks" columns={CHECKS} rows={checks} keyOf={({ at }) => at} most={3} />
      )}
    </>
  );
}
