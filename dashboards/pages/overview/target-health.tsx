import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  MOST_UNFIXED,
  type TargetCondition,
  targetConditionsOf,
} from '../../../core/history/target-status.ts';
import type { HistoryNight } from '../../../core/protocol/history.ts';
import type { Regression } from '../../../core/protocol/regression.ts';
import { regressions, repositoryQuery } from '../../api/queries.ts';
import { Loaded } from '../../components/loading-state.tsx';
import { useNightCount } from '../../components/nights/night-count-filter.tsx';

interface WithTargetHealthProps {
  repository: string;
  children: (
    targets: TargetCondition[],
    unfixed: Regression[],
    nights: HistoryNight[],
  ) => ReactNode;
}

/** Waits for all three replies, since with only some of them a failing target could look healthy. */
export function WithTargetHealth({ repository, children }: WithTargetHealthProps): ReactNode {
  const ofNights = useQuery(
    repositoryQuery('GET /api/repositories/:name/history/health', {
      name: repository,
      query: { nights: useNightCount() },
    }),
  );
  const ofTargets = useQuery(
    repositoryQuery('GET /api/repositories/:name/targets', { name: repository }),
  );
  const ofRecords = useQuery(regressions({ repository, state: 'unfixed', limit: MOST_UNFIXED }));
  return (
    <Loaded query={ofNights}>
      {(health) => (
        <Loaded query={ofTargets}>
          {({ targets: latest, ...owed }) => (
            <Loaded query={ofRecords}>
              {({ regressions: unfixed }) =>
                children(
                  targetConditionsOf({ health, latest, unfixed, ...owed }),
                  unfixed,
                  health.nights,
                )
              }
            </Loaded>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}
