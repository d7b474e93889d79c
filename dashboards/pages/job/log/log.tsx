import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Attempt, JobPage } from '../../../../core/protocol/summary.ts';
import { megabytes } from '../../../../core/reports/timing/number-format.ts';
import { path } from '../../../api/request.ts';
import { jobCase } from '../../../api/runs.ts';
import { EmptyState } from '../../../components/empty-state.tsx';
import { Icon } from '../../../components/icon.tsx';
import { Loaded } from '../../../components/loading-state.tsx';
import { Panel } from '../../../components/panel.tsx';
import { useParameters } from '../../../state/url-parameters.ts';
import { CaseCard } from './case-card.tsx';
import { Lines } from './lines.tsx';
import './log.css';
import { type LogPosition, positionIn, useGoTo } from './position.ts';
import { Tools } from './toolbar.tsx';

/** The log where the address points: at a place, at a case's line, or else at its end. */
export function Log({ job }: { job: JobPage }): ReactNode {
  const { case: name } = useParameters();
  return name ? <AtCase job={job} name={name} /> : <Reader job={job} />;
}

function AtCase({ job, name }: { job: JobPage; name: string }): ReactNode {
  return (
    <Loaded query={useQuery(jobCase({ runId: job.run.id, jobId: job.id }, name))}>
      {(said) => (
        <>
          <CaseCard job={job} name={name} said={said} />
          <Reader job={job} usual={said.line ?? undefined} />
        </>
      )}
    </Loaded>
  );
}

interface ReaderProps {
  job: JobPage;
  usual?: { attemptId: string; offset: number };
}

function Reader({ job, usual }: ReaderProps): ReactNode {
  const parameters = useParameters();
  const wanted = parameters.attempt ?? usual?.attemptId;
  const attempt = job.timeline.find(({ id }) => id === wanted) ?? job.timeline.at(-1);
  if (!attempt) {
    return (
      <EmptyState title="No log">
        {job.state === 'queued'
          ? 'It starts here as soon as a device takes the job.'
          : 'No device ever took this job. The fleet shows which are connected.'}
      </EmptyState>
    );
  }
  const place: LogPosition = parameters.attempt ? positionIn(parameters) : { line: usual?.offset };
  const log = { runId: job.run.id, jobId: job.id, attemptId: attempt.id };
  const actions = (
    <>
      {job.timeline.length > 1 && <Attempts job={job} current={attempt} />}
      <a className="button quiet" href={path`/api/jobs/${job.id}/log`} download={`${job.id}.log`}>
        <Icon name="download" />
        Download
      </a>
    </>
  );
  return (
    <Panel title="Log" note={megabytes(attempt.logBytes)} actions={actions}>
      <Tools log={log} place={place} />
      <Lines key={attempt.id + JSON.stringify(place)} log={log} place={place} />
    </Panel>
  );
}

function Attempts({ job, current }: { job: JobPage; current: Attempt }): ReactNode {
  const goTo = useGoTo();
  return (
    <select
      aria-label="Attempt"
      value={current.id}
      onChange={({ target }) => goTo(target.value, {})}
    >
      {job.timeline.map(({ id, slice, agent, ending }, place) => (
        <option key={id} value={id}>
          {job.slices ? `Slice ${slice + 1}` : `Attempt ${place + 1}`} on {agent},{' '}
          {ending ?? 'running'}
        </option>
      ))}
    </select>
  );
}
