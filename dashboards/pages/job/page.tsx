import { useQuery } from '@tanstack/react-query';
import { useParams } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { JobPage as Job } from '../../../core/protocol/summary.ts';
import { job as jobOf } from '../../api/queries.ts';
import { Facts } from '../../components/fact-list.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NotFound } from '../../components/not-found.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import {
  deviceOfJob,
  JobStatusText,
  nameOfJob,
  statusOfJob,
} from '../../components/runs/job-name.tsx';
import { RunName, SideName } from '../../components/runs/run-name.tsx';
import { Banner } from '../../components/status.tsx';
import { Tabs } from '../../components/tabs.tsx';
import { Ago } from '../../components/time.tsx';
import { useParameters } from '../../state/url-parameters.ts';
import { Cases } from './cases.tsx';
import { Environment } from './environment.tsx';
import { Log } from './log/log.tsx';
import { Summary } from './summary.tsx';

const TABS = {
  summary: ['Summary', Summary],
  cases: ['Cases', Cases],
  log: ['Log', Log],
  environment: ['Environment', Environment],
} as const;
type Tab = keyof typeof TABS;

export function JobPage(): ReactNode {
  const { id } = useParams({ from: '/jobs/$id' });
  return (
    <Loaded query={useQuery(jobOf(id))} missing={<NotFound what="job" name={id} />}>
      {(job) => <JobView key={job.id} job={job} />}
    </Loaded>
  );
}

function JobView({ job }: { job: Job }): ReactNode {
  // Chosen once, so that the log stays in front of someone who watches the job end.
  const [usual] = useState<Tab>(job.state === 'done' ? 'summary' : 'log');
  const { tab: named } = useParameters();
  const tabs = (Object.keys(TABS) as Tab[]).filter(
    (tab) => tab !== 'cases' || job.kind === 'correctness',
  );
  const tab = tabs.find((each) => each === named) ?? usual;
  const [, View] = TABS[tab];
  const { repository, createdAt } = job.run;
  const facts = {
    Device: deviceOfJob(job),
    Head: <SideName repository={repository} side={job.head} />,
    Base: <SideName repository={repository} side={job.base} />,
    Target: !job.required && 'Optional',
    Started: <Ago time={job.timeline[0]?.startedAt ?? createdAt} />,
  };
  return (
    <>
      <PageHeader title={nameOfJob(job)} within={<RunName run={job.run} />} repository={repository}>
        <Facts facts={Object.entries(facts)} />
      </PageHeader>
      <Banner of={statusOfJob(job)}>
        <JobStatusText job={job} />
      </Banner>
      <Tabs tabs={Object.fromEntries(tabs.map((each) => [each, TABS[each][0]]))} current={tab} />
      <View job={job} />
    </>
  );
}
