import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Repository } from '../../../core/protocol/repository.ts';
import { health, targets } from '../../api/history.ts';
import { regressions } from '../../api/regressions.ts';
import { runs } from '../../api/runs.ts';
import { Loaded } from '../../components/loaded.tsx';
import { useWindow } from '../../components/nights/window.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { NoRuns } from '../../components/repository.tsx';
import { RUN_COLUMNS } from '../../components/runs/run-columns.tsx';
import { Table } from '../../components/table/table.tsx';
import { Answer } from './answer.tsx';
import { Glance } from './glance.tsx';
import { Absent, Queue } from './lab.tsx';
import { type Sources, standingsOf } from './standing.ts';
import { Targets } from './targets.tsx';

/** The most that the lab gives at once. */
const MOST_REGRESSIONS = 200;

export function Today({ repository }: { repository: Repository }): ReactNode {
  const { name } = repository;
  const ofNights = useQuery(health(name, { nights: useWindow() }));
  const ofTargets = useQuery(targets(name));
  const ofRegressions = useQuery(
    regressions({ repository: name, state: 'unfixed', limit: MOST_REGRESSIONS }),
  );
  // All three decide the answer, and part of them could show a green that is not true.
  return (
    <Loaded query={ofNights}>
      {(health) => (
        <Loaded query={ofTargets}>
          {({ targets: latest }) => (
            <Loaded query={ofRegressions}>
              {({ regressions: unfixed }) => (
                <Panels repository={repository} sources={{ health, latest, unfixed }} />
              )}
            </Loaded>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function Panels({ repository, sources }: { repository: Repository; sources: Sources }): ReactNode {
  const standings = standingsOf(sources);
  return (
    <>
      <Answer repository={repository} standings={standings} />
      <Glance repository={repository.name} unfixed={sources.unfixed.length} />
      {standings.length > 0 && <Targets standings={standings} nights={sources.health.nights} />}
      {sources.unfixed.length > 0 && (
        <RegressionTable title="Open regressions" rows={sources.unfixed} most={6} />
      )}
      <div className="columns" id="queue">
        <Queue />
        <Absent />
      </div>
      <LatestRuns repository={repository.name} />
    </>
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
