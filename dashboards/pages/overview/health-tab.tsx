import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Repository } from '../../../core/protocol/repository.ts';
import { runs } from '../../api/queries.ts';
import { Loaded } from '../../components/loading-state.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { NoRuns } from '../../components/repository-page.tsx';
import { RUN_COLUMNS } from '../../components/runs/run-columns.tsx';
import { Table } from '../../components/table/table.tsx';
import { HealthBanner } from './health-banner.tsx';
import { OutOfServiceDevices, Queue } from './queue-and-devices.tsx';
import { SummaryTiles } from './summary-tiles.tsx';
import { WithTargetHealth } from './target-health.tsx';
import { Targets } from './targets.tsx';

export function HealthTab({ repository }: { repository: Repository }): ReactNode {
  return (
    <WithTargetHealth repository={repository.name}>
      {(targets, unfixed, nights) => (
        <>
          <HealthBanner repository={repository} targets={targets} />
          <SummaryTiles repository={repository.name} unfixed={unfixed.length} />
          {targets.length > 0 && <Targets targets={targets} nights={nights} />}
          {unfixed.length > 0 && (
            <RegressionTable title="Open regressions" rows={unfixed} most={6} />
          )}
          <div className="columns" id="queue">
            <Queue />
            <OutOfServiceDevices />
          </div>
          <LatestRuns repository={repository.name} />
        </>
      )}
    </WithTargetHealth>
  );
}

function LatestRuns({ repository }: { repository: string }): ReactNode {
  return (
    <Loaded query={useQuery(runs({ repository, limit: 6 }))}>
      {(page) => (
        <Table
          title="Latest runs"
          columns={RUN_COLUMNS}
          rows={page.runs}
          keyOf={({ id }) => id}
          empty={<NoRuns />}
          footer={
            page.next && (
              <Link to="/runs" search={{ repository }} className="button quiet">
                All runs
              </Link>
            )
          }
        />
      )}
    </Loaded>
  );
}
