import type { ActionList } from '../../core/protocol/audit.ts';
import type { CaseTable, JobCase } from '../../core/protocol/job-cases.ts';
import type { LogMarks, LogMatch, LogWindow } from '../../core/protocol/log.ts';
import type { RunList } from '../../core/protocol/run-list.ts';
import type { JobPage, JobTimings, RunSummary } from '../../core/protocol/summary.ts';
import { type Follows, type Reading, reading } from './client.ts';
import { type Parameters, path, queryString, request } from './request.ts';

interface JobKey {
  runId: string;
  jobId: string;
}

/** A run's hint tells of its jobs' states, and a job's of its progress. */
function ofJob({ runId, jobId }: JobKey): Follows {
  return (hint) =>
    hint.topic === 'job' ? hint.jobId === jobId : hint.topic === 'run' && hint.runId === runId;
}

export const runs = (filters: Parameters): Reading<RunList> =>
  reading(({ topic }) => topic === 'run', '/api/runs', filters);

export const run = (id: string): Reading<RunSummary> =>
  reading(
    // A re-run changes this run's children, and its hint has an id of its own.
    (hint) => hint.topic === 'run' || (hint.topic === 'job' && hint.runId === id),
    path`/api/runs/${id}/summary`,
  );

export const job = (id: string): Reading<JobPage> =>
  reading(
    (hint) => hint.topic === 'run' || (hint.topic === 'job' && hint.jobId === id),
    path`/api/jobs/${id}/summary`,
  );

/** They are megabytes, too much to read again with every line that a running job logs. */
export const cases = ({ runId, jobId }: JobKey, isRunning: boolean): Reading<CaseTable> => ({
  ...reading(
    (hint) => hint.topic === 'run' && hint.runId === runId,
    path`/api/jobs/${jobId}/cases`,
  ),
  ...(isRunning && { refetchInterval: 4000, staleTime: 4000 }),
});

export const jobCase = (key: JobKey, name: string): Reading<JobCase> =>
  reading(ofJob(key), path`/api/jobs/${key.jobId}/case`, { name });

/** Of a job that is done, so they never change. */
export const timings = (jobId: string): Reading<JobTimings> =>
  reading(() => false, path`/api/jobs/${jobId}/timings`);

export interface LogKey extends JobKey {
  attemptId: string;
}

const logPath = ({ jobId, attemptId }: LogKey): string =>
  path`/api/jobs/${jobId}/logs/${attemptId}`;

export const logWindow = (log: LogKey, place: Parameters): Reading<LogWindow> => ({
  ...reading(ofJob(log), logPath(log), place),
  // Someone who pages through a long log would otherwise keep all of it.
  gcTime: 10_000,
});

export const logMarks = (log: LogKey): Reading<LogMarks> =>
  reading(ofJob(log), `${logPath(log)}/marks`);

/** The offset of the first line after this one that holds the text, going round at the log's end. */
export async function findInLog(log: LogKey, text: string, after?: number): Promise<number | null> {
  const find = async (from: number): Promise<number | null> =>
    (await request<LogMatch>(`${logPath(log)}/find${queryString({ text, from })}`)).offset;
  if (after === undefined) return find(0);
  const { lines, to } = await request<LogWindow>(logPath(log) + queryString({ from: after }));
  return (await find(lines[1]?.offset ?? to)) ?? find(0);
}

export const actions = (filters: Parameters): Reading<ActionList> =>
  reading(({ topic }) => topic !== 'job', '/api/actions', filters);
