import { useQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { type FleetDevice, RECENT_DAYS } from '../../../core/protocol/fleet.ts';
import { printable } from '../../../core/reports/document.ts';
import { count, percent } from '../../../core/text-format.ts';
import { fleet } from '../../api/queries.ts';
import { keyOfDevice, nameOfDevice, statusOfDevice } from '../../components/device-columns.tsx';
import { propertiesOf } from '../../components/device-properties.ts';
import { DrainButton } from '../../components/drain-button.tsx';
import { EmptyState } from '../../components/empty-state.tsx';
import { Facts } from '../../components/fact-list.tsx';
import { matchesFilter, TextFilter } from '../../components/filters.tsx';
import { JobLink } from '../../components/links.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NotFound } from '../../components/not-found.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Words } from '../../components/report.tsx';
import { Status, Tags } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';
import { Ago } from '../../components/time.tsx';
import { useParameters } from '../../state/url-parameters.ts';
import { HealthRecord, Quarantine } from './health.tsx';

const COLUMNS: Column<[string, string]>[] = [
  { title: 'Key', value: ([key]) => key, wraps: true },
  { title: 'Value', value: ([, value]) => value, wraps: true },
];

export function DevicePage(): ReactNode {
  const { agent, device } = useParams({ from: '/fleet/$agent/$device' });
  return (
    <Loaded query={useQuery(fleet)}>
      {({ devices }) => {
        const it = devices.find((each) => keyOfDevice(each) === `${agent}/${device}`);
        return it ? <Device it={it} /> : <NotFound what="device" name={device} />;
      }}
    </Loaded>
  );
}

function Device({ it }: { it: FleetDevice }): ReactNode {
  const { q } = useParameters();
  return (
    <>
      <PageHeader title={nameOfDevice(it)} within={<Link to="/fleet">Fleet</Link>}>
        <Link to="/fleet" search={{ tab: 'compare', left: keyOfDevice(it) }} className="button">
          Compare
        </Link>
        <DrainButton it={it} />
      </PageHeader>
      <Quarantine it={it} />
      <Facts facts={Object.entries(factsOf(it))} />
      <HealthRecord {...it.fitness} />
      <Table
        title="Limits and environment"
        actions={<TextFilter name="q" label="Filter" placeholder="Filter" bare />}
        columns={COLUMNS}
        rows={Object.entries(propertiesOf(it)).filter((entry) => matchesFilter(entry.join(' '), q))}
        keyOf={([key]) => key}
        empty={<EmptyState title="Nothing fits">Try a shorter filter.</EmptyState>}
      />
    </>
  );
}

function factsOf(it: FleetDevice): Record<string, ReactNode> {
  const { agent, drain, work, load, health, capabilities } = it;
  const { faults, attempts, lastFault } = health;
  return {
    State: <Status of={statusOfDevice(it)} />,
    'Last seen': <Ago time={agent.lastSeenAt} />,
    Paused: agent.pause && printable(agent.pause),
    'Drained by': drain && printable([drain.by, drain.reason].filter(Boolean).join(': ')),
    'Working on': work && <JobLink id={work.jobId}>{printable(work.target)}</JobLink>,
    [`Last ${RECENT_DAYS} days`]: `${percent(load.busy)} busy, ${count(faults, 'fault')} in ${count(attempts, 'task')}`,
    Waiting: count(load.queued, 'task'),
    Agent: agent.version ? `vklab ${printable(agent.version)}` : 'Too old to tell its version',
    'Untrusted work': agent.untrustedWork,
    Builder: agent.builder ? `Approved by ${printable(agent.builder.by)}` : 'No',
    'Last fault': lastFault && (
      <JobLink id={lastFault.jobId}>
        <Ago time={lastFault.at} />: <Words text={lastFault.reason} />
      </JobLink>
    ),
    Capabilities: capabilities.length > 0 && <Tags names={capabilities} />,
  };
}
