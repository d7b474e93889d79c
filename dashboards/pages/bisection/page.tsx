import { useQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Bisection } from '../../../core/protocol/bisection.ts';
import { printable } from '../../../core/reports/document.ts';
import { count } from '../../../core/text-format.ts';
import { bisection as bisectionOf } from '../../api/queries.ts';
import { Facts } from '../../components/fact-list.tsx';
import { RunLink } from '../../components/links.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NotFound } from '../../components/not-found.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Steps } from '../../components/regressions/bisection-steps.tsx';
import { BlameInFull, CommitLine } from '../../components/regressions/blame.tsx';
import { RegressionLink } from '../../components/regressions/table.tsx';
import { Words } from '../../components/report.tsx';
import { Banner } from '../../components/status.tsx';
import { Ago, Elapsed } from '../../components/time.tsx';

export function BisectionPage(): ReactNode {
  const { id } = useParams({ from: '/bisections/$id' });
  return (
    <Loaded query={useQuery(bisectionOf(id))} missing={<NotFound what="bisection" name={id} />}>
      {(bisection) => <BisectionView bisection={bisection} />}
    </Loaded>
  );
}

function BisectionView({ bisection }: { bisection: Bisection }): ReactNode {
  const { repository, state, causes, regressions, nightRunId, createdAt, finishedAt } = bisection;
  const within = (
    <Link to="/regressions" search={{ repository }}>
      Regressions of {repository}
    </Link>
  );
  const facts = {
    Regressions: regressions.length > 0 && (
      <span className="row">
        {regressions.map((regression) => (
          <RegressionLink key={regression.id} regression={regression} />
        ))}
      </span>
    ),
    'Found by': nightRunId && <RunLink id={nightRunId}>Its night</RunLink>,
    Good: <CommitLine repository={repository} commit={bisection.good} />,
    Bad: <CommitLine repository={repository} commit={bisection.bad} />,
    Target: printable(bisection.target ?? ''),
    Suite: bisection.suite,
    'Started by': printable(bisection.startedBy ?? 'A night'),
    Started: <Ago time={createdAt} />,
    [finishedAt ? 'Took' : 'So far']: <Elapsed from={createdAt} to={finishedAt} />,
  };
  return (
    <>
      <PageHeader
        title={`Bisection of ${count(bisection.commits, 'commit')}`}
        within={within}
        repository={repository}
      />
      <Banner of={state}>
        {causes.map(({ title, blame }) => (
          <div key={title + JSON.stringify(blame)}>
            <h3>
              <Words text={title} />
            </h3>
            <BlameInFull repository={repository} blame={blame} />
          </div>
        ))}
      </Banner>
      <Facts facts={Object.entries(facts)} />
      <Steps bisection={bisection} title="Steps" />
    </>
  );
}
