import { opOf } from '../../core/cases/case.ts';
import { STRIKE_DAYS } from '../../core/health/quarantine.ts';
import type { QueuedTask } from '../../core/planning/assign-tasks.ts';
import { placeOf } from '../../core/planning/placement.ts';
import type { ClassSkip } from '../../core/protocol/health.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import { withSkips } from '../../core/suites/class-skips.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { listed } from '../../core/text-format.ts';
import { type AllowedRepositories, within } from '../identity/rights.ts';
import { notFound } from '../refusal.ts';
import { restartTasks } from '../runs/task-state.ts';
import { type Database, databaseTime, later, type Transaction } from '../store/database.ts';
import { hint } from '../store/live-updates.ts';
import { storable } from '../store/storable-json.ts';
import { type JobOfTask, jobOfTask } from './task-inquiries.ts';

type Skip = Pick<ClassSkip, 'ops' | 'reason' | 'blamedTree'>;

/** An op with two such cases may have hundreds, and each would cost its own reboots. */
export async function skipCase(tx: Transaction, job: JobOfTask, skip: Skip): Promise<void> {
  await addSkip(tx, job, skip);
  const { ops: name, blamedTree } = skip;
  const op = opOf(name);
  const alike = { repositoryName: job.run.repositoryName, class: job.class ?? '', blamedTree };
  const ops = { startsWith: `${op}(`, not: name };
  if (!(await tx.classSkip.count({ where: { ...alike, ops } }))) return;
  await addSkip(tx, job, { ops: op, reason: `two cases of ${op} took a machine down`, blamedTree });
}

async function addSkip(
  tx: Transaction,
  { class: name, run }: JobOfTask,
  skip: Skip,
): Promise<void> {
  const data = storable({ ...skip, repositoryName: run.repositoryName, class: name ?? '' });
  if (await tx.classSkip.count({ where: data })) return;
  await tx.classSkip.create({ data });
  await hint(tx, { topic: 'fleet' });
}

/**
 * Skips whole ops where no one case was found, once they were running when two machines went down
 * under two changes. One machine may have lost its power, and one change may be to blame.
 */
export async function skipIfRepeated(tx: Transaction, taskId: string): Promise<void> {
  const job = await jobOfTask(tx, taskId);
  if (job.run.trust !== 'trusted') return;
  const run = { repositoryName: job.run.repositoryName, trust: 'trusted' } as const;
  const outages = await tx.attempt.findMany({
    where: {
      suspectOps: { isEmpty: false },
      startedAt: { gt: later(await databaseTime(tx), -STRIKE_DAYS * 86_400) },
      task: { job: { class: job.class, run } },
    },
    include: { task: { select: { job: { select: { run: { select: { head: true } } } } } } },
    orderBy: { id: 'desc' },
  });
  const own = outages.find((it) => it.taskId === taskId);
  if (!own) return;
  const { tree } = sideSchema.parse(job.run.head);
  const suspected = outages
    .filter((it) => placeOf(it) !== placeOf(own))
    .filter((it) => sideSchema.parse(it.task.job.run.head).tree !== tree)
    .flatMap(({ suspectOps }) => suspectOps);
  const ops = own.suspectOps.filter((op) => suspected.includes(op));
  if (ops.length === 0) return;
  const reason = `two machines went down in ${listed(ops)}, and the case was not found`;
  await addSkip(tx, job, { ops: ops.join(), reason, blamedTree: null });
}

/** Gives the job of a locked task that is about to be leased the skips that it lacks. */
export async function applySkips(tx: Transaction, task: QueuedTask): Promise<void> {
  const where = { repositoryName: task.repository, class: task.class ?? '' };
  const skips = await tx.classSkip.findMany({ where, orderBy: { id: 'asc' } });
  if (skips.length === 0) return;
  const job = await jobOfTask(tx, task.id);
  const spec = withSkips(jobSpecSchema.parse(job.spec), skips);
  if (!spec) return;
  await tx.job.update({ where: { id: job.id }, data: { spec } });
  // Slices deal the cases out among themselves, so all must start from the same list.
  const tasks = { jobId: job.id, failure: null };
  await tx.attempt.updateMany({
    where: { task: tasks, OR: [{ ending: null }, { ending: 'completed' }] },
    data: {
      ending: 'withdrawn',
      reason: 'The job has a new skip.',
      endedAt: await databaseTime(tx),
    },
  });
  await tx.inquiry.deleteMany({ where: { task: tasks, kind: 'opinion' } });
  await restartTasks(tx, tasks);
}

export async function listSkips(db: Database, reach: AllowedRepositories): Promise<ClassSkip[]> {
  const where = { repositoryName: within(reach) };
  const rows = await db.classSkip.findMany({ where, orderBy: { id: 'asc' } });
  return rows.map(({ repositoryName: repository, at, ...row }) => ({
    ...row,
    repository,
    at: at.toISOString(),
  }));
}

/** Jobs that have begun with it keep it. */
export async function liftSkip(db: Database, id: string): Promise<string> {
  const skip = await db.classSkip.findUnique({ where: { id } });
  if (!skip) throw notFound('skip', id);
  await db.classSkip.deleteMany({ where: { id } });
  await hint(db, { topic: 'fleet' });
  return skip.ops;
}
