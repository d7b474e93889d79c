import type { ReactNode } from 'react';
import type { Repository } from '../../../core/protocol/repository.ts';
import { InRepository } from '../../components/repository-page.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { useChoice } from '../../state/url-parameters.ts';
import { HealthTab } from './health-tab.tsx';
import { Nights } from './nights.tsx';
import { Badges } from './readme-badges.tsx';
import { Trends } from './trends.tsx';

const TABS = { health: 'Health', nights: 'Nights', trends: 'Trends', badges: 'Badges' };

const VIEWS = { health: HealthTab, nights: Nights, trends: Trends, badges: Badges };

export function OverviewPage(): ReactNode {
  const tab = useChoice('tab', TABS);
  const View = VIEWS[tab];
  const page = (repository: Repository): ReactNode => (
    <>
      <Tabs tabs={TABS} current={tab} />
      <View repository={repository} />
    </>
  );
  return <InRepository title="Overview">{page}</InRepository>;
}
