import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { opOf } from '../../../core/cases/case.ts';
import { regressions, repositoryQuery } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { TextFilter } from '../../components/filters.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NightCountFilter, useNightCount } from '../../components/nights/night-count-filter.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { InRepository } from '../../components/repository-page.tsx';
import { useParameters } from '../../state/url-parameters.ts';
import { Outcomes } from './outcomes.tsx';
import { Timing } from './timing.tsx';

export function CasePage(): ReactNode {
  const name = useParameters().name?.trim() ?? '';
  return (
    <InRepository title={name.includes('(') ? `A case of ${opOf(name)}` : 'Case'}>
      {(repository) => (
        <>
          <search className="filters roomy">
            <TextFilter
              name="name"
              label="Case"
              placeholder="OP(parameters)"
              delayMs={400}
              maxLength={4096}
              long
            />
            <NightCountFilter />
          </search>
          {name ? <History repository={repository.name} name={name} /> : <Unknown />}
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
    <Loaded query={query} missing={<Unknown />}>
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

function Unknown(): ReactNode {
  return (
    <EmptyState title="No night has seen such a case">
      History comes from nights, so a case that a pull request adds has none yet. Paste a case's
      whole name above, or follow one from a job of a <Link to="/runs">run</Link>.
    </EmptyState>
  );
}
