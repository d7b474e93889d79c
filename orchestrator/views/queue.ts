import { QUEUE_SHOWN, type Queue, type QueuedJob } from '../../core/protocol/queue.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import { describeJobState, HEADING_PARTS, headingOf, TASK_PARTS } from '../runs/describe.ts';
import type { Database } from '../store/database.ts';

export async function describeQueue(db: Database, reach: AllowedRepositories): Promise<Queue> {
  const rows = await db.job.findMany({
    where: {
      tasks: { some: { state: { in: ['queued', 'leased', 'judging'] } } },
      run: { repositoryName: within(reach) },
    },
    orderBy: [{ run: { priority: 'desc' } }, { runId: 'asc' }, { id: 'asc' }],
    omit: { result: true },
    include: { tasks: TASK_PARTS, run: HEADING_PARTS },
  });
  const jobs = rows.map(
    (job): QueuedJob => ({
      ...describeJobState(job, job.run),
      run: headingOf(job.run),
      stranded: job.tasks.some(({ state, strandedSince }) => state === 'queued' && strandedSince),
    }),
  );
  const running = jobs.filter(({ state }) => state === 'running');
  const queued = jobs.filter(({ state }) => state === 'queued');
  const shown = [...running, ...queued].slice(0, QUEUE_SHOWN);
  return { jobs: shown, running: running.length, queued: queued.length };
}
