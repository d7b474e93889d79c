import type { ReactNode } from 'react';
import type { Repository } from '../../../core/protocol/repository.ts';
import { oneOf, useParameters } from '../../app/search.ts';
import { InRepository } from '../../components/repository.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { Badges } from './badges.tsx';
import { Nights } from './nights.tsx';
import { Today } from './today.tsx';
import { Trends } from './trends.tsx';

const VIEWS = { health: Today, nights: Nights, trends: Trends, badges: Badges };

export function OverviewPage(): ReactNode {
  const tab = oneOf(['health', 'nights', 'trends', 'badges'], useParameters().tab);
  const View = VIEWS[tab];
  const page = (repository: Repository): ReactNode => (
    <>
      <Tabs
        tabs={[
          ['health', 'Health'],
          ['nights', 'Nights'],
          ['trends', 'Trends'],
          ['badges', 'Badges'],
        ]}
        current={tab}
      />
      <View repository={repository} />
    </>
  );
  return <InRepository title="Overview">{page}</InRepository>;
}
