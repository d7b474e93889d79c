import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { opOf } from '../../../core/cases/case.ts';
import { regressions, repositoryQuery } from '../../api/queries.ts';
import { TextFilter } from '../../components/filters.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NightCountFilter, useNightCount } from '../../components/nights/night-count-filter.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { InRepository } from '../../components/repository-page.tsx';
import { useParameters } from '../../state/url-parameters.ts';
import { MatchingCases } from './matching-cases.tsx';
import { Outcomes } from './outcomes.tsx';
import { Timing } from './timing.tsx';

export function CasePage(): ReactNode {
  const name = useParameters().name?.trim() ?? '';
  const isWhole = name.includes('(') && name.endsWith(')');
  const View = isWhole ? History : MatchingCases;
  return (
    <InRepository title={isWhole ? `A case of ${opOf(name)}` : 'Case'}>
      {(repository) => (
        <>
          <search className="filters roomy">
            <TextFilter
              name="name"
              label="Case"
              placeholder="A whole name, or parts such as MUL_MAT q4_0 n=1"
              delayMs={400}
              maxLength={4096}
              long
            />
            <NightCountFilter />
          </search>
          <View repository={repository.name} name={name} />
        </>
      )}
    </InRepository>
  );
}

function History({ repository, name }: { repository: string; name: string }): ReactNode {
  const query = useQuery(
    repositoryQuery('GET /api/repositories/:name/history/case', {
      name: repository,
      query: { name, nights: useNightCount() },
    }),
  );
  const tracked = useQuery(regressions({ repository, case: name })).data?.regressions ?? [];
  return (
    <Loaded query={query} missing={<MatchingCases repository={repository} name={name} />}>
      {(history) => (
        <>
          <Outcomes history={history} />
          {tracked.length > 0 && <RegressionTable title="Its regressions" rows={tracked} />}
          <Timing history={history} />
        </>
      )}
    </Loaded>
  );
}
