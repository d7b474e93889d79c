import type { ReactNode } from 'react';
import { opOf } from '../../../core/cases/case.ts';
import { groupBy } from '../../../core/groups.ts';
import { CHANGES } from '../../../core/protocol/result.ts';
import type { Digest, JobSummary } from '../../../core/protocol/summary.ts';
import { isActionable } from '../../../core/reports/explanations.ts';
import { count, grouped } from '../../../core/words.ts';
import { CaseName, JobLink } from '../links.tsx';
import { Panel } from '../panel.tsx';
import { Words } from '../report.tsx';
import { Status, Tag } from '../status.tsx';
import { Explained } from './explanation.tsx';
import './failures.css';
import { JobName, nameOfJob } from './job-name.tsx';

interface Sighting {
  job: JobSummary;
  explanation: Digest['explanations'][number];
}

/** So many start open, if they are the change's doing. */
const OPEN = 3;
const MOST_CASES = 6;

/** The explanations of these jobs, the gravest first. What several targets share is told once. */
export function Failures({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const sightings = jobs
    .flatMap((job) => job.digest?.explanations.map((explanation) => ({ job, explanation })) ?? [])
    .sort((a, b) => rankOf(a) - rankOf(b));
  const groups = groupBy(sightings, ({ explanation: { change, title, finding } }) =>
    [change, title, finding?.kind].join(),
  );
  if (groups.size === 0) return null;
  const abridged = jobs.filter(
    ({ digest }) => digest && digest.explanationCount > digest.explanations.length,
  );
  return (
    <Panel title="What changed, and why">
      {[...groups].map(([key, group], place) => (
        <Failure key={key} sightings={group} isEarly={place < OPEN} withTargets={jobs.length > 1} />
      ))}
      {abridged.map((job) => (
        <p key={job.id} className="padded muted">
          There are more among the{' '}
          <JobLink id={job.id} search={{ tab: 'cases' }}>
            cases of {nameOfJob(job)}
          </JobLink>
          .
        </p>
      ))}
    </Panel>
  );
}

function rankOf({ explanation: { change } }: Sighting): number {
  return change ? CHANGES.indexOf(change) : -1;
}

interface FailureProps {
  sightings: [Sighting, ...Sighting[]];
  isEarly: boolean;
  withTargets: boolean;
}

function Failure({ sightings, isEarly, withTargets }: FailureProps): ReactNode {
  const [{ job, explanation }] = sightings;
  const { change, title, finding } = explanation;
  const jobs = [...new Set(sightings.map((sighting) => sighting.job))];
  return (
    <details className="failure" open={isEarly && isActionable(change)}>
      <summary className="padded">
        <Status of={change ?? 'failed'} /> <Words text={title} />{' '}
        {finding && <Tag>{finding.kind}</Tag>}{' '}
        {withTargets && (
          <span className="muted">
            on {jobs.length > 1 ? count(jobs.length, 'target') : nameOfJob(job)}
          </span>
        )}
      </summary>
      <div className="padded stack tight">
        {jobs.length > 1 && (
          <p className="row">
            Seen on
            {jobs.map((each) => (
              <JobName key={each.id} job={each} />
            ))}
            <span className="muted">What follows is from the first.</span>
          </p>
        )}
        <Cases job={job} explanation={explanation} />
        <Explained explanation={explanation} jobId={job.id} />
      </div>
    </details>
  );
}

function Cases({ job, explanation: { cases, caseCount, change } }: Sighting): ReactNode {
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
