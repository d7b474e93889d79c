import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { RunSummary } from '../../../core/protocol/summary.ts';
import { printable } from '../../../core/reports/document.ts';
import { Facts } from '../../components/fact-list.tsx';
import { OnGitHub, RunLink } from '../../components/links.tsx';
import { SideName, TRIGGERS } from '../../components/runs/run-name.tsx';
import { Tag } from '../../components/status.tsx';
import { Ago, Elapsed } from '../../components/time.tsx';

export function RunFacts({ run }: { run: RunSummary }): ReactNode {
  const { repository, pull, branch, author, parentId, childIds, bisectionId } = run;
  const search = (filter: 'author' | 'branch', text: string): ReactNode => (
    <Link to="/runs" search={{ repository, [filter]: text }}>
      {printable(text)}
    </Link>
  );
  const onGitHub = (
    <OnGitHub repository={repository} at={`pull/${pull}`}>
      #{pull}
    </OnGitHub>
  );
  // A night is never repeated: its children are the steps of its bisections.
  const isNight = run.trigger === 'nightly';
  const children = childIds.map((id, place) => (
    <RunLink key={id} id={id}>
      {isNight ? `Step ${place + 1}` : `Run ${place + 2}`}
    </RunLink>
  ));
  const hasOneBase = run.jobs.every(({ base }) => !base || base.tree === run.base.tree);
  const facts = {
    'Pull request': pull && onGitHub,
    Branch: branch && search('branch', branch),
    Author: author && search('author', author),
    Head: <SideName repository={repository} side={run.head} />,
    Base: hasOneBase ? <SideName repository={repository} side={run.base} /> : "Each job's own",
    Trigger: TRIGGERS[run.trigger],
    Trust: run.trust === 'untrusted' && <Tag warns>Untrusted code</Tag>,
    Started: <Ago time={run.createdAt} />,
    [run.finishedAt ? 'Took' : 'So far']: <Elapsed from={run.createdAt} to={run.finishedAt} />,
    'Step of': bisectionId && (
      <Link to="/bisections/$id" params={{ id: bisectionId }}>
        A bisection
      </Link>
    ),
    [run.trigger === 'bisection' ? 'Bisects' : 'Repeats']: parentId && (
      <RunLink id={parentId}>An earlier run</RunLink>
    ),
    [isNight ? 'Bisected by' : 'Repeated by']: children.length > 0 && (
      <span className="row">{children}</span>
    ),
  };
  return <Facts facts={Object.entries(facts)} />;
}
