import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { count } from '../../../core/text-format.ts';
import { fleet, queue } from '../../api/queries.ts';
import { isOutOfService } from '../../components/device-columns.tsx';
import { Status } from '../../components/status.tsx';
import './summary-tiles.css';

/** The figures of the panels below, which a long list of targets pushes out of sight. */
export function SummaryTiles({
  repository,
  unfixed,
}: {
  repository: string;
  unfixed: number;
}): ReactNode {
  const jobs = useQuery(queue).data;
  const devices = useQuery(fleet).data?.devices.filter(({ device }) => !device.compileOnly);
  const out = devices?.filter(isOutOfService).length ?? 0;
  return (
    <nav className="summary-tiles" aria-label="At a glance">
      <Link to="/regressions" search={{ repository }} className="panel">
        <Status of={unfixed > 0 ? 'open' : 'done'}>{count(unfixed, 'open regression')}</Status>
      </Link>
      <Link to="." search hash="queue" className="panel">
        <Status of={jobs?.running ? 'running' : 'queued'}>
          {jobs ? `${jobs.running} running, ${jobs.queued} waiting` : 'Queue'}
        </Status>
      </Link>
      <Link to="/fleet" className="panel">
        <Status of={out > 0 || devices?.length === 0 ? 'missed' : 'done'}>
          {devices
            ? `${devices.length - out} of ${count(devices.length, 'device')} in service`
            : 'Fleet'}
        </Status>
      </Link>
    </nav>
  );
}
