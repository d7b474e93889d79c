import type { ReactNode } from 'react';
import { STRIKE_DAYS, STRIKES_TO_QUARANTINE } from '../../../core/health/quarantine.ts';
import type { Check, CheckCause, Fitness, Strike } from '../../../core/protocol/health.ts';
import { printable } from '../../../core/reports/document.ts';
import { JobLink } from '../../components/links.tsx';
import { Banner, Status } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { agoColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';
import { momentOf } from '../../components/time.tsx';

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

export function Quarantine({ quarantine }: Pick<Fitness, 'quarantine'>): ReactNode {
  if (!quarantine) return null;
  const { since, reason, nextTryAt } = quarantine;
  return (
    <Banner of="quarantined" title={`Quarantined since ${momentOf(since)}`}>
      {printable(reason)} The lab tries to bring it back from {momentOf(nextTryAt)}.
    </Banner>
  );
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
