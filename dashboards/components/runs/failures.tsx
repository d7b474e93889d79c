import type { ReactNode } from 'react';
import { opOf } from '../../../core/cases/case.ts';
import { groupBy } from '../../../core/group-by.ts';
import { CHANGES } from '../../../core/protocol/result.ts';
import type { JobSummary, ResultDigest } from '../../../core/protocol/summary.ts';
import { isActionable } from '../../../core/reports/explanations.ts';
import { count, grouped } from '../../../core/text-format.ts';
import { CaseName, JobLink } from '../links.tsx';
import { Panel } from '../panel.tsx';
import { Words } from '../report.tsx';
import { Status, Tag } from '../status.tsx';
import { Explained } from './explanation.tsx';
import './failures.css';
import { deviceOfJob, JobName, nameAmong, nameOfJob } from './job-name.tsx';

interface JobFailure {
  job: JobSummary;
  explanation: ResultDigest['explanations'][number];
}

/** How many failures start expanded, if the change is to blame for them. */
const OPEN = 3;
const MOST_CASES = 6;

/** The failures of these jobs, the most severe first. One that several targets share is shown once. */
export function Failures({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const failures = jobs
    .flatMap((job) => job.digest?.explanations.map((explanation) => ({ job, explanation })) ?? [])
    .sort((a, b) => rankOf(a) - rankOf(b));
  const groups = groupBy(failures, ({ explanation: { change, title, finding } }) =>
    [change, title, finding?.kind].join(),
  );
  if (groups.size === 0) return null;
  const abridged = jobs.filter(
    ({ digest }) => digest && digest.explanationCount > digest.explanations.length,
  );
  return (
    <Panel title="What changed, and why">
      {[...groups].map(([key, group], place) => (
        <Failure
          key={key}
          failures={group}
          isAmongFirst={place < OPEN}
          withTargets={jobs.length > 1}
        />
      ))}
      {abridged.map((job) => (
        <p key={job.id} className="padded muted">
          There are more among the{' '}
          <JobLink id={job.id} search={{ tab: 'cases' }}>
            cases of {nameAmong(job, jobs)}
          </JobLink>
          .
        </p>
      ))}
    </Panel>
  );
}

function rankOf({ explanation: { change } }: JobFailure): number {
  return change ? CHANGES.indexOf(change) : -1;
}

interface FailureProps {
  failures: [JobFailure, ...JobFailure[]];
  isAmongFirst: boolean;
  withTargets: boolean;
}

function Failure({ failures, isAmongFirst, withTargets }: FailureProps): ReactNode {
  const [{ job, explanation }] = failures;
  const { change, title, finding } = explanation;
  const jobs = [...new Set(failures.map((failure) => failure.job))];
  return (
    <details className="failure" open={isAmongFirst && isActionable(change)}>
      <summary className="padded">
        <Status of={change ?? 'failed'} /> <Words text={title} />{' '}
        {finding && <Tag>{finding.kind}</Tag>}{' '}
        <span className="muted">on {placeOf(jobs, withTargets)}</span>
      </summary>
      <div className="padded stack tight">
        {jobs.length > 1 && (
          <div>
            Seen on these. What follows is from the first.
            <ul>
              {jobs.map((each) => (
                <li key={each.id}>
                  <JobName job={each} /> <span className="muted">{deviceOfJob(each)}</span>
                </li>
              ))}
            </ul>
          </div>
        )}
        <Cases job={job} explanation={explanation} />
        <Explained explanation={explanation} jobId={job.id} />
      </div>
    </details>
  );
}

function placeOf(jobs: JobSummary[], withTargets: boolean): string {
  const [job, ...others] = jobs;
  if (!job || others.length > 0) {
    const targets = new Set(jobs.map(({ target }) => target)).size;
    return targets > 1 ? count(targets, 'target') : count(jobs.length, 'device');
  }
  return withTargets ? `${nameOfJob(job)}, ${deviceOfJob(job)}` : deviceOfJob(job);
}

function Cases({ job, explanation: { cases, caseCount, change } }: JobFailure): ReactNode {
  const [first] = cases;
  if (first === undefined) return null;
  const shown = cases.slice(0, MOST_CASES);
  const isOneOp = cases.every((name) => opOf(name) === opOf(first));
  const all = { tab: 'cases', op: isOneOp ? opOf(first) : undefined, change: change ?? undefined };
  return (
    <ul className="case-list">
      {shown.map((name) => (
        <li key={name}>
          <JobLink id={job.id} search={{ tab: 'log', case: name }}>
            <CaseName name={name} />
          </JobLink>
        </li>
      ))}
      {caseCount > shown.length && (
        <li>
          <JobLink id={job.id} search={all}>
            and {grouped(caseCount - shown.length)} more
          </JobLink>
        </li>
      )}
    </ul>
  );
}
