import { groupBy } from '../../core/groups.ts';
import { runVerdict } from '../../core/planning/verdict.ts';
import type { Repository, TargetStatus } from '../../core/protocol/repository.ts';
import { publicRepositories } from '../access/callers.ts';
import { type Reach, within } from '../access/rights.ts';
import type { Lab } from '../lab.ts';
import type { Database } from '../store/database.ts';

/** A target that none of this many runs had is taken to be gone. */
const RUNS_LOOKED_AT = 30;

/** Those that the App is installed on are listed before their first run. */
export async function listRepositories(lab: Lab, reach: Reach): Promise<Repository[]> {
  const { db, github } = lab;
  const where = { name: within(reach) };
  const known = await db.repository.findMany({ where, select: { name: true } });
  const installed = await db.githubRepository.findMany({ where });
  const open = await publicRepositories(lab);
  const repositories: Repository[] = [];
  for (const name of new Set([...known, ...installed].map((row) => row.name).sort())) {
    const onGithub = installed.find((row) => row.name === name);
    const lastRun = await db.run.findFirst({
      where: { repositoryName: name },
      orderBy: { createdAt: 'desc' },
      select: { createdAt: true },
    });
    repositories.push({
      name,
      url: onGithub ? `${github.settings.webUrl}/${name}` : null,
      defaultBranch: onGithub?.defaultBranch ?? null,
      public: open.includes(name),
      lastRunAt: lastRun?.createdAt.toISOString() ?? null,
    });
  }
  return repositories.sort((a, b) => (b.lastRunAt ?? '').localeCompare(a.lastRunAt ?? ''));
}

export async function targetsOf(db: Database, name: string): Promise<TargetStatus[]> {
  const onGithub = await db.githubRepository.findUnique({ where: { name } });
  const pushes = onGithub ? [{ trigger: 'push', branch: onGithub.defaultBranch }] : [];
  const runs = await db.run.findMany({
    where: { repositoryName: name, state: 'done', OR: [{ trigger: 'nightly' }, ...pushes] },
    orderBy: { createdAt: 'desc' },
    take: RUNS_LOOKED_AT,
    select: { id: true, createdAt: true, jobs: { select: { target: true, verdict: true } } },
  });
  const targets = new Map<string, TargetStatus>();
  for (const { id: runId, createdAt, jobs } of runs.toReversed()) {
    for (const [target, own] of groupBy(jobs, (job) => job.target)) {
      const verdict = runVerdict(own.map((job) => ({ ...job, required: true })));
      targets.set(target, { name: target, verdict, runId, at: createdAt.toISOString() });
    }
  }
  return [...targets.values()].sort((a, b) => a.name.localeCompare(b.name));
}
