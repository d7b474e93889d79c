import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { pathOf } from '../../../../core/api/http-request.ts';
import type { Attempt, JobPage } from '../../../../core/protocol/summary.ts';
import { megabytes } from '../../../../core/reports/timing/number-format.ts';
import { jobCase } from '../../../api/queries.ts';
import { EmptyState } from '../../../components/empty-state.tsx';
import { Icon } from '../../../components/icon.tsx';
import { Loaded } from '../../../components/loading-state.tsx';
import { Panel } from '../../../components/panel.tsx';
import { useParameters } from '../../../state/url-parameters.ts';
import { Lines } from './lines.tsx';
import './log.css';
import type { JobCase } from '../../../../core/protocol/job-cases.ts';
import { sides } from '../../../../core/reports/explanations.ts';
import { CaseLink, CaseName } from '../../../components/links.tsx';
import { Explained } from '../../../components/runs/explanation.tsx';
import { Status } from '../../../components/status.tsx';
import { type LogPosition, positionIn, useGoTo } from './position.ts';
import { Tools } from './toolbar.tsx';

/** The log where the address points: at an offset, at a case's line, or else at its end. */
export function Log({ job }: { job: JobPage }): ReactNode {
  const { case: name } = useParameters();
  return name ? <AtCase job={job} name={name} /> : <Reader job={job} />;
}

function AtCase({ job, name }: { job: JobPage; name: string }): ReactNode {
  return (
    <Loaded query={useQuery(jobCase({ runId: job.run.id, jobId: job.id }, name))}>
      {(detail) => (
        <>
          <CaseCard job={job} name={name} detail={detail} />
          <Reader job={job} caseLine={detail.line ?? undefined} />
        </>
      )}
    </Loaded>
  );
}

interface CaseCardProps {
  job: JobPage;
  name: string;
  detail: JobCase;
}

/** What the job has to say of the case whose line is shown. */
function CaseCard({ job, name, detail }: CaseCardProps): ReactNode {
  const { change, explanation, line } = detail;
  return (
    <section className="panel padded stack tight" aria-label="The case">
      <div className="row apart">
        <h2>
          {change && <Status of={change.change} />} <CaseName name={name} />
        </h2>
        <CaseLink repository={job.run.repository} name={name}>
          Its history
        </CaseLink>
      </div>
      {change && <p>{sides(change)}</p>}
      {!line && (
        <p className="muted">
          No line of the log names this case. A log leaves out most cases that passed or have no
          support.
        </p>
      )}
      {explanation && (
        <details>
          <summary>Diagnosis and command</summary>
          <div className="stack tight">
            <Explained explanation={{ ...explanation, head: null }} jobId={job.id} />
          </div>
        </details>
      )}
    </section>
  );
}

interface ReaderProps {
  job: JobPage;
  caseLine?: { attemptId: string; offset: number };
}

function Reader({ job, caseLine }: ReaderProps): ReactNode {
  const parameters = useParameters();
  const wanted = parameters.attempt ?? caseLine?.attemptId;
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
  const position: LogPosition = parameters.attempt
    ? positionIn(parameters)
    : { line: caseLine?.offset };
  const log = { runId: job.run.id, jobId: job.id, attemptId: attempt.id };
  const actions = (
    <>
      {job.timeline.length > 1 && <Attempts job={job} current={attempt} />}
      <a
        className="button quiet"
        href={pathOf('GET /api/jobs/:id/log', { id: job.id })}
        download={`${job.id}.log`}
      >
        <Icon name="download" />
        Download
      </a>
    </>
  );
  return (
    <Panel title="Log" note={megabytes(attempt.logBytes)} actions={actions}>
      <Tools log={log} position={position} />
      <Lines key={attempt.id + JSON.stringify(position)} log={log} position={position} />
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
