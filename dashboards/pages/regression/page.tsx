import { useQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { RegressionDetail } from '../../../core/protocol/regression.ts';
import { printable } from '../../../core/reports/document.ts';
import { regression as regressionOf } from '../../api/regressions.ts';
import { Snippet } from '../../components/code-block.tsx';
import { Facts } from '../../components/fact-list.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NotFound } from '../../components/not-found.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Panel } from '../../components/panel.tsx';
import { Steps } from '../../components/regressions/bisection-steps.tsx';
import { BlameInFull } from '../../components/regressions/blame.tsx';
import { ScopeGap } from '../../components/regressions/scope-gap.tsx';
import { Words } from '../../components/report.tsx';
import { Diagnosis } from '../../components/runs/finding.tsx';
import { Banner } from '../../components/status.tsx';
import { Ago } from '../../components/time.tsx';
import { RegressionActions } from './actions.tsx';
import { Places, Symptoms } from './tables.tsx';

export function RegressionPage(): ReactNode {
  const { id } = useParams({ from: '/regressions/$id' });
  return (
    <Loaded query={useQuery(regressionOf(id))} missing={<NotFound what="regression" name={id} />}>
      {(regression) => <Shown regression={regression} />}
    </Loaded>
  );
}

function Shown({ regression }: { regression: RegressionDetail }): ReactNode {
  const { repository, title, state, blame, acknowledgement, finding, command } = regression;
  const within = (
    <Link to="/regressions" search={{ repository }}>
      Regressions of {repository}
    </Link>
  );
  const facts = {
    Kind: <span className="sentence">{regression.kind.replace('-', ' ')}</span>,
    Opened: <Ago time={regression.openedAt} />,
    Updated: <Ago time={regression.updatedAt} />,
    Fixed: regression.fixedAt && <Ago time={regression.fixedAt} />,
  };
  return (
    <>
      <PageHeader
        title={title.replaceAll('`', '')}
        heading={<Words text={title} />}
        within={within}
      >
        <RegressionActions regression={regression} />
      </PageHeader>
      <Banner of={state}>
        <BlameInFull repository={repository} blame={blame} />
        <ScopeGap regression={regression} />
      </Banner>
      <Facts facts={Object.entries(facts)} />
      {acknowledgement && (
        <Panel title={`Note by ${acknowledgement.by}`} note={<Ago time={acknowledgement.at} />}>
          <p className="padded as-typed">{printable(acknowledgement.note)}</p>
        </Panel>
      )}
      {(finding || command) && (
        <Panel title="Diagnosis">
          <div className="padded stack tight">
            {finding && <Diagnosis finding={finding} />}
            {command && <Snippet text={command} name="the command that shows it" />}
          </div>
        </Panel>
      )}
      <Places places={regression.places} />
      <Symptoms regression={regression} />
      {regression.bisections.map((bisection, place) => (
        <Steps
          key={bisection.id}
          bisection={bisection}
          title={regression.bisections.length > 1 ? `Bisection ${place + 1}` : 'Bisection'}
          note={
            <Link to="/bisections/$id" params={{ id: bisection.id }}>
              {printable(`On ${bisection.target ?? 'any target'}, ${bisection.state}`)}
            </Link>
          }
        />
      ))}
    </>
  );
}
