import { groupBy } from '../../core/groups.ts';
import { type Condition, MOST_UNFIXED, standingsOf } from '../../core/history/standing.ts';
import { runVerdict } from '../../core/planning/verdict.ts';
import type { TargetStatus } from '../../core/protocol/repository.ts';
import { describeHealth } from '../history/health.ts';
import { openWindow } from '../history/window.ts';
import { listRegressions } from '../regressions/views.ts';
import type { Database } from '../store/database.ts';
import type { CaseChange, Job } from '../store/generated/client.ts';

/** A target that none of this many runs had is taken to be gone. */
const RUNS_LOOKED_AT = 30;
/** As many as the overview has at first. */
const NIGHTS_LOOKED_AT = 30;

const BREAKING = ['regressed', 'lost-support'];
const MENDING = ['fixed', 'gained-support', 'removed'];

/** A push is judged against the one before, so its pass says nothing of what that one broke. */
export async function targetsOf(db: Database, name: string): Promise<TargetStatus[]> {
  const onGithub = await db.githubRepository.findUnique({ where: { name } });
  const pushes = onGithub ? [{ trigger: 'push', branch: onGithub.defaultBranch }] : [];
  const runs = await db.run.findMany({
    where: { repositoryName: name, state: 'done', OR: [{ trigger: 'nightly' }, ...pushes] },
    orderBy: { createdAt: 'desc' },
    take: RUNS_LOOKED_AT,
    select: {
      id: true,
      trigger: true,
      createdAt: true,
      jobs: { select: { id: true, target: true, lineage: true, verdict: true } },
    },
  });
  // What a night broke is tracked as a regression, and a night tests all that the pushes did.
  const pushed = runs.flatMap(({ trigger, jobs }) => (trigger === 'push' ? jobs : []));
  const changes = await changesOf(db, pushed);
  const targets = new Map<string, { status: TargetStatus; broken: Set<string> }>();
  for (const { id: runId, trigger, createdAt, jobs } of runs.toReversed()) {
    for (const [target, own] of groupBy(jobs, (job) => job.target)) {
      const before = trigger === 'push' ? targets.get(target) : undefined;
      const broken = brokenAfter(own, changes, before?.broken);
      const verdict = runVerdict(own.map((job) => ({ ...job, required: true })));
      const status = { name: target, verdict, runId, at: createdAt.toISOString() };
      const stands = before && broken.size > 0 && verdict !== 'regression';
      targets.set(target, { status: stands ? before.status : status, broken });
    }
  }
  const statuses = [...targets.values()].map(({ status }) => status);
  return statuses.sort((a, b) => a.name.localeCompare(b.name));
}

type TargetJob = Pick<Job, 'id' | 'lineage' | 'verdict'>;
type ChangesByJob = Map<string, Pick<CaseChange, 'name' | 'change'>[]>;

async function changesOf(db: Database, jobs: TargetJob[]): Promise<ChangesByJob> {
  if (!jobs.some(({ verdict }) => verdict === 'regression')) return new Map();
  const rows = await db.caseChange.findMany({
    where: { jobId: { in: jobs.map(({ id }) => id) }, change: { in: [...BREAKING, ...MENDING] } },
    select: { jobId: true, name: true, change: true },
  });
  return groupBy(rows, ({ jobId }) => jobId);
}

function brokenAfter(jobs: TargetJob[], changes: ChangesByJob, before?: Set<string>): Set<string> {
  const broken = new Set(before);
  for (const { id, lineage, verdict } of jobs) {
    for (const { name, change } of changes.get(id) ?? []) {
      const key = `${lineage}\n${name}`;
      if (MENDING.includes(change)) broken.delete(key);
      else if (verdict === 'regression') broken.add(key);
    }
  }
  return broken;
}

/** What the overview says of a target, on the kind of device where it fares worst. */
export async function conditionOf(
  db: Database,
  repository: string,
  target: string,
): Promise<Condition | undefined> {
  const query = { repository, target, state: 'unfixed', limit: MOST_UNFIXED } as const;
  const [health, latest, { regressions: unfixed }] = await Promise.all([
    openWindow(db, repository, NIGHTS_LOOKED_AT).then((window) => describeHealth(db, window)),
    targetsOf(db, repository),
    listRegressions(db, 'all', query),
  ]);
  return standingsOf({ health, latest, unfixed }).find((it) => it.target === target)?.status;
}
