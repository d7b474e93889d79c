import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { repositoryQuery } from '../../api/queries.ts';
import { Loaded } from '../../components/loading-state.tsx';
import { useNightCount } from '../../components/nights/night-count-filter.tsx';
import { InRepository, NoNights } from '../../components/repository-page.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useChoice, useParameters } from '../../state/url-parameters.ts';
import { Changes } from './changes.tsx';
import { Matrix } from './matrix.tsx';

const TABS = { ops: 'Ops and types', changes: 'What changed' };

/** The most that the lab gives. */
const MOST_CHANGES = 20_000;

export function SupportPage(): ReactNode {
  return (
    <InRepository title="Support">{({ name }) => <SupportView repository={name} />}</InRepository>
  );
}

function SupportView({ repository }: { repository: string }): ReactNode {
  const { op } = useParameters();
  const tab = useChoice('tab', TABS);
  const query = useQuery(
    repositoryQuery('GET /api/repositories/:name/history/support', {
      name: repository,
      query: { op, nights: useNightCount(), changes: tab === 'changes' ? MOST_CHANGES : 0 },
    }),
  );
  const View = tab === 'ops' ? Matrix : Changes;
  return (
    <>
      <Tabs tabs={TABS} current={tab} />
      <Loaded query={query}>
        {(reply) => (reply.tracks.length > 0 ? <View support={reply} /> : <NoNights />)}
      </Loaded>
    </>
  );
}
