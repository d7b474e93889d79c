import type { Route, RouteArguments, RouteInput, RouteQuery } from '../../core/api/route-table.ts';
// What the pages read, each with the hints that make it out of date.
import { type HintFilter, liveQuery } from './client.ts';
import { request } from './request.ts';

const never: HintFilter = () => false;
const runsAndRepositories: HintFilter = ({ topic }) => topic === 'run' || topic === 'repository';

export const repositories = liveQuery(runsAndRepositories, 'GET /api/repositories');

/** No hint is sent when an agent falls silent. */
const POLLED = { refetchInterval: 15_000, staleTime: 15_000 };

export const queue = { ...liveQuery(() => true, 'GET /api/queue'), ...POLLED };

export const fleet = {
  ...liveQuery(({ topic }) => topic === 'run' || topic === 'fleet', 'GET /api/fleet'),
  ...POLLED,
};

export const agentFile = liveQuery(never, 'GET /api/agent-file');

export const actions = (query: RouteQuery<'GET /api/actions'>) =>
  liveQuery(({ topic }) => topic !== 'job', 'GET /api/actions', { query });

/** A repository's targets, nights or history. */
export function repositoryQuery<R extends Route & `GET /api/repositories/:name/${string}`>(
  route: R,
  input: RouteInput<R> & { name: string },
) {
  const follows: HintFilter = (hint) =>
    (hint.topic === 'run' || hint.topic === 'repository') && hint.repository === input.name;
  return liveQuery(follows, route, ...([input] as RouteArguments<R>));
}

export const regressions = (query: RouteQuery<'GET /api/regressions'>) =>
  liveQuery(runsAndRepositories, 'GET /api/regressions', { query });

export const nightFindings = (id: string) =>
  liveQuery(runsAndRepositories, 'GET /api/runs/:id/regressions', { id });

/** A bisection also shows the progress of the job that it waits for. */
const allButFleet: HintFilter = ({ topic }) => topic !== 'fleet';

export const regression = (id: string) =>
  liveQuery(allButFleet, 'GET /api/regressions/:id', { id });

export const bisection = (id: string) => liveQuery(allButFleet, 'GET /api/bisections/:id', { id });

export type RunFilters = RouteQuery<'GET /api/runs'>;

export const runs = (query: RunFilters) =>
  liveQuery(({ topic }) => topic === 'run', 'GET /api/runs', { query });

export const run = (id: string) =>
  liveQuery(
    // A run lists its re-runs, whose hints have other ids.
    (hint) => hint.topic === 'run' || (hint.topic === 'job' && hint.runId === id),
    'GET /api/runs/:id/summary',
    { id },
  );

export const job = (id: string) =>
  liveQuery(
    (hint) => hint.topic === 'run' || (hint.topic === 'job' && hint.jobId === id),
    'GET /api/jobs/:id/summary',
    { id },
  );

interface JobKey {
  runId: string;
  jobId: string;
}

/** A run's hint tells of its jobs' states, and a job's of its progress. */
function ofJob({ runId, jobId }: JobKey): HintFilter {
  return (hint) =>
    hint.topic === 'job' ? hint.jobId === jobId : hint.topic === 'run' && hint.runId === runId;
}

/** They are megabytes, too much to read again with every line that a running job logs. */
export const cases = ({ runId, jobId: id }: JobKey, isRunning: boolean) => ({
  ...liveQuery((hint) => hint.topic === 'run' && hint.runId === runId, 'GET /api/jobs/:id/cases', {
    id,
  }),
  ...(isRunning && { refetchInterval: 4000, staleTime: 4000 }),
});

export const jobCase = (key: JobKey, name: string) =>
  liveQuery(ofJob(key), 'GET /api/jobs/:id/case', { id: key.jobId, query: { name } });

/** Of a job that is done, so they never change. */
export const timings = (id: string) => liveQuery(never, 'GET /api/jobs/:id/timings', { id });

export interface LogKey extends JobKey {
  attemptId: string;
}

const paramsOf = ({ jobId, attemptId }: LogKey) => ({ id: jobId, attempt: attemptId });

export const logWindow = (log: LogKey, query: RouteQuery<'GET /api/jobs/:id/logs/:attempt'>) => ({
  ...liveQuery(ofJob(log), 'GET /api/jobs/:id/logs/:attempt', { ...paramsOf(log), query }),
  // Someone who pages through a long log would otherwise keep all of it.
  gcTime: 10_000,
});

export const logMarks = (log: LogKey) =>
  liveQuery(ofJob(log), 'GET /api/jobs/:id/logs/:attempt/marks', paramsOf(log));

/** The offset of the next line that holds the text. At the log's end it starts again from the top. */
export async function findInLog(log: LogKey, text: string, after?: number): Promise<number | null> {
  const params = paramsOf(log);
  async function find(from: number): Promise<number | null> {
    const query = { text, from };
    return (await request('GET /api/jobs/:id/logs/:attempt/find', { ...params, query })).offset;
  }
  if (after === undefined) return find(0);
  const query = { from: after };
  const { lines, to } = await request('GET /api/jobs/:id/logs/:attempt', { ...params, query });
  return (await find(lines[1]?.offset ?? to)) ?? find(0);
}
