import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { groupBy } from '../../../core/group-by.ts';
import type { TargetCondition } from '../../../core/history/target-status.ts';
import type { Condition, Repository } from '../../../core/protocol/repository.ts';
import { count } from '../../../core/text-format.ts';
import { repositoryQuery } from '../../api/queries.ts';
import { Words } from '../../components/report.tsx';
import { Banner, Status } from '../../components/status.tsx';
import { labelOf, type StatusName, toneOf } from '../../components/status-styles.ts';
import { Ago } from '../../components/time.tsx';

interface HealthBannerProps {
  repository: Repository;
  targets: TargetCondition[];
}

/** Whether the default branch is healthy on every GPU. */
export function HealthBanner({ repository, targets }: HealthBannerProps): ReactNode {
  const branch = repository.defaultBranch ?? repository.name;
  const [status, title] = headlineOf(
    branch,
    targets.filter((it) => it.status !== 'away'),
  );
  const kinds = [...groupBy(targets, (condition) => condition.status)];
  const tally = kinds.map(([kind, { length }]) => `${labelOf(kind)}: ${length}.`).join(' ');
  return (
    <Banner of={status} title={title}>
      <p>
        {targets.length === 0 && (
          <Words text="Its health comes from nights and pushes. Start a night with `vklab run --nightly`." />
        )}
        {kinds.length > 1 && tally} <LastNight repository={repository.name} />
      </p>
    </Banner>
  );
}

/** For a branch that is neither regressed nor healthy. The first headline that fits is used. */
const DOUBTS: [StatusName, Condition[], string][] = [
  ['unjudged', ['unjudged', 'cancelled'], 'could not be judged'],
  ['failing', ['acknowledged', 'failing', 'seems-slower'], 'has known trouble'],
  ['overdue', ['overdue'], 'is overdue for a night'],
  ['partial', ['partial'], 'is only partly tested'],
];

function headlineOf(branch: string, targets: TargetCondition[]): [StatusName, string] {
  if (targets.length === 0) return ['not-run', `No night has tested ${branch} yet`];
  const all = count(targets.length, 'target');
  const among = ({ length }: TargetCondition[]): string =>
    targets.length === 1 ? 'its one target' : `${length} of ${all}`;
  const bad = targets.filter(({ status }) => toneOf(status) === 'bad');
  if (bad.length > 0 && bad.every(({ status }) => status === 'does-not-build')) {
    return ['does-not-build', `${branch} does not build on ${among(bad)}`];
  }
  if (bad.length > 0) return ['regression', `${branch} has regressed on ${among(bad)}`];
  for (const [status, conditions, words] of DOUBTS) {
    const those = targets.filter((it) => conditions.includes(it.status));
    if (those.length > 0) return [status, `${branch} ${words} on ${among(those)}`];
  }
  if (targets.some(({ status }) => status !== 'healthy'))
    return ['unjudged', `${branch} is in doubt`];
  return [
    'healthy',
    `${branch} is healthy on ${targets.length > 1 ? `all ${all}` : among(targets)}`,
  ];
}

/** If nightly runs have stopped, a healthy status is out of date, so say when the last one was. */
function LastNight({ repository }: { repository: string }): ReactNode {
  const { schedule, nights: latest = [] } =
    useQuery(
      repositoryQuery('GET /api/repositories/:name/nights', {
        name: repository,
        query: { limit: 1 },
      }),
    ).data ?? {};
  const [last] = latest;
  const trouble = schedule?.problem ?? last?.reason;
  return (
    <>
      {last && (
        <>
          <Link to="." search={{ repository, tab: 'nights' }}>
            The last night
          </Link>{' '}
          {last.runId ? 'began' : 'was due'} <Ago time={last.dueAt} />
          {last.state === 'running' && ', and still runs'}.{' '}
        </>
      )}
      {trouble && (
        <>
          <Status of="missed">Nights are held up.</Status> <Words text={trouble} />
        </>
      )}
    </>
  );
}
