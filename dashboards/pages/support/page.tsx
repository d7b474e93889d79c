import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { support } from '../../api/history.ts';
import { Loaded } from '../../components/loading-state.tsx';
import { useNightCount } from '../../components/nights/night-count-filter.tsx';
import { InRepository, NoNights } from '../../components/repository-page.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { oneOf, useParameters } from '../../state/url-parameters.ts';
import { Changes } from './changes.tsx';
import { Matrix } from './matrix.tsx';

export function SupportPage(): ReactNode {
  return <InRepository title="Support">{({ name }) => <Shown repository={name} />}</InRepository>;
}

function Shown({ repository }: { repository: string }): ReactNode {
  const { op, tab: named } = useParameters();
  const tab = oneOf(['ops', 'changes'], named);
  const query = useQuery(support(repository, { op, nights: useNightCount() }));
  const View = tab === 'ops' ? Matrix : Changes;
  return (
    <>
      <Tabs
        tabs={[
          ['ops', 'Ops and types'],
          ['changes', 'What changed'],
        ]}
        current={tab}
      />
      <Loaded query={query}>
        {(reply) => (reply.tracks.length > 0 ? <View support={reply} /> : <NoNights />)}
      </Loaded>
    </>
  );
}
