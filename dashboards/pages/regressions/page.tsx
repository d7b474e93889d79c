import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { regressions } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { ChoiceFilter } from '../../components/filters.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { pager } from '../../components/pager.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { InRepository } from '../../components/repository-page.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useChoice, useParameters } from '../../state/url-parameters.ts';
import { Flaky } from './flaky.tsx';

const TABS = { tracked: 'Tracked', flaky: 'Flakiest cases' };

const STATES = {
  unfixed: 'Not fixed',
  open: 'Open',
  acknowledged: 'Acknowledged',
  fixed: 'Fixed',
  all: 'All',
};

export function RegressionsPage(): ReactNode {
  const tab = useChoice('tab', TABS);
  return (
    <InRepository title="Regressions">
      {({ name }) => (
        <>
          <Tabs tabs={TABS} current={tab} />
          {tab === 'flaky' ? <Flaky repository={name} /> : <Tracked repository={name} />}
        </>
      )}
    </InRepository>
  );
}

function Tracked({ repository }: { repository: string }): ReactNode {
  const { before } = useParameters();
  const state = useChoice('state', STATES);
  const query = useQuery({
    ...regressions({ repository, state: state === 'all' ? undefined : state, before }),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {(page) => (
        <RegressionTable
          title="Tracked regressions"
          actions={
            <ChoiceFilter
              name="state"
              label="State"
              bare
              value={state}
              choices={Object.entries(STATES)}
            />
          }
          rows={page.regressions}
          footer={pager(before, page.next)}
          empty={
            <EmptyState title="None" icon="check">
              A night that finds something worse than the night before opens a record here, and
              bisects it. To search by hand, use <code>vklab bisect</code>.
            </EmptyState>
          }
        />
      )}
    </Loaded>
  );
}
