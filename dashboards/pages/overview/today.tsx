import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Repository } from '../../../core/protocol/repository.ts';
import { runs } from '../../api/runs.ts';
import { Loaded } from '../../components/loaded.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { NoRuns } from '../../components/repository.tsx';
import { RUN_COLUMNS } from '../../components/runs/run-columns.tsx';
import { Table } from '../../components/table/table.tsx';
import { Answer } from './answer.tsx';
import { Glance } from './glance.tsx';
import { Absent, Queue } from './lab.tsx';
import { Standings } from './standings.tsx';
import { Targets } from './targets.tsx';

export function Today({ repository }: { repository: Repository }): ReactNode {
  return (
    <Standings repository={repository.name}>
      {(standings, unfixed, nights) => (
        <>
          <Answer repository={repository} standings={standings} />
          <Glance repository={repository.name} unfixed={unfixed.length} />
          {standings.length > 0 && <Targets standings={standings} nights={nights} />}
          {unfixed.length > 0 && (
            <RegressionTable title="Open regressions" rows={unfixed} most={6} />
          )}
          <div className="columns" id="queue">
            <Queue />
            <Absent />
          </div>
          <LatestRuns repository={repository.name} />
        </>
      )}
    </Standings>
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
