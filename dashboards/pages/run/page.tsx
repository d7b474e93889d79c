import { useQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import { lazy, type ReactNode, Suspense } from 'react';
import type { RunSummary } from '../../../core/protocol/summary.ts';
import { nightFindings, run as runOf } from '../../api/queries.ts';
import { Loaded } from '../../components/loading-state.tsx';
import { NotFound } from '../../components/not-found.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { RegressionTable } from '../../components/regressions/table.tsx';
import { ChangedShaders } from '../../components/runs/changed-shaders.tsx';
import { Compilations } from '../../components/runs/compilations.tsx';
import { Failures } from '../../components/runs/failures.tsx';
import { titleOf } from '../../components/runs/run-name.tsx';
import { Timeline } from '../../components/runs/timeline.tsx';
import { RunActions } from './actions.tsx';
import { RunFacts } from './facts.tsx';
import { LeftOut } from './left-out.tsx';
import { Matrix } from './matrix.tsx';
import { Jobs, Verdict } from './verdict.tsx';

/** Most runs time nothing, and need no charts. */
const Timings = lazy(async () => ({
  default: (await import('../../components/timing/timings.tsx')).Timings,
}));

export function RunPage(): ReactNode {
  const { id } = useParams({ from: '/runs/$id' });
  return (
    <Loaded query={useQuery(runOf(id))} missing={<NotFound what="run" name={id} />}>
      {(run) => <Run key={run.id} run={run} />}
    </Loaded>
  );
}

function Run({ run }: { run: RunSummary }): ReactNode {
  const { repository, jobs } = run;
  const within = (
    <Link to="/runs" search={{ repository }}>
      Runs of {repository}
    </Link>
  );
  return (
    <>
      <PageHeader title={titleOf(run)} within={within} repository={repository}>
        <RunActions run={run} />
      </PageHeader>
      <Verdict run={run} />
      <RunFacts run={run} />
      <Failures jobs={jobs} />
      {jobs.length > 0 && <Jobs jobs={jobs} />}
      {run.trigger === 'nightly' && <NightFindings runId={run.id} />}
      {jobs.some(({ kind }) => kind === 'performance') && (
        <Suspense>
          <Timings repository={repository} jobs={jobs} most={12} />
        </Suspense>
      )}
      <Compilations jobs={jobs} />
      <Matrix jobs={jobs} />
      {run.shaders && run.state === 'done' && <ChangedShaders shaders={run.shaders} />}
      {jobs.length > 0 && <Timeline jobs={jobs} run={run} />}
      <LeftOut run={run} />
    </>
  );
}

/** The tracked regressions that a night opened, added to or saw fixed. */
function NightFindings({ runId }: { runId: string }): ReactNode {
  const rows = useQuery(nightFindings(runId)).data?.regressions ?? [];
  return rows.length > 0 && <RegressionTable title="Tracked regressions" rows={rows} />;
}
