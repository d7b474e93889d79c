import { isCrashOutsideCases } from '../../core/history/bisection/trial-results.ts';
import type { NightOutcome } from '../../core/notices/digest.ts';
import type { Night } from '../../core/protocol/night.ts';
import { jobResultSchema } from '../../core/protocol/result.ts';
import { findingsOfNight } from '../regressions/describe-regressions.ts';
import { type Database, databaseTime, later } from '../store/database.ts';

/** How long after its end a night's digest waits for bisections to name the commits. */
const BISECTION_WAIT_SECONDS = 4 * 3600;

/** What the digest says of a night that has ended. Null while it waits for bisections. */
export async function outcomeOf(db: Database, night: Night): Promise<NightOutcome | null> {
  const run = await db.run.findUniqueOrThrow({ where: { id: night.runId ?? '' } });
  const { regressions, settled } = await findingsOfNight(db, run.id);
  const isOverdue =
    Number(run.finishedAt) < Number(later(await databaseTime(db), -BISECTION_WAIT_SECONDS));
  if (!settled && !isOverdue) return null;
  const unjudged = await unjudgedOf(db, night.repository, run.id);
  const shown = await db.sighting.groupBy({ by: ['regressionId'], where: { runId: run.id } });
  return {
    repository: night.repository,
    runId: run.id,
    commit: night.commit ?? '',
    wasCancelled: night.state === 'cancelled',
    regressions,
    worsened: shown.flatMap(({ regressionId }) => regressionId ?? []),
    untracked: await untrackedOf(db, run.id),
    unjudged,
  };
}

/** Such as a rule of Vulkan that the program breaks as it starts. By tomorrow it is pre-existing. */
async function untrackedOf(db: Database, runId: string): Promise<NightOutcome['untracked']> {
  const jobs = await db.job.findMany({
    where: { runId, verdict: 'regression' },
    orderBy: { id: 'asc' },
    select: { target: true, result: true },
  });
  const parts = jobResultSchema.pick({ builds: true, explanations: true });
  return jobs.flatMap(({ target, result }) => {
    const { builds, explanations } = parts.parse(result);
    if (builds.head?.failure) return [];
    return explanations
      .filter(
        (it) => it.change === 'regressed' && it.cases.length === 0 && !isCrashOutsideCases(it),
      )
      .map(({ title }) => ({ target, title }));
  });
}

/** An optional target is reported once, or a variant that a machine can't run would be every night. */
async function unjudgedOf(
  db: Database,
  repositoryName: string,
  runId: string,
): Promise<NightOutcome['unjudged']> {
  const jobs = await db.job.findMany({
    where: { runId, verdict: 'unjudged' },
    orderBy: { id: 'asc' },
  });
  const previous = await db.run.findFirst({
    where: { repositoryName, id: { lt: runId }, state: 'done', night: { isNot: null } },
    orderBy: { id: 'desc' },
    select: { jobs: { where: { verdict: 'unjudged' }, select: { target: true, suite: true } } },
  });
  const known = new Set(previous?.jobs.map(({ target, suite }) => `${suite} ${target}`));
  return jobs
    .filter(({ required, target, suite }) => required || !known.has(`${suite} ${target}`))
    .map(({ target, suite, result }) => ({
      target,
      suite,
      ...jobResultSchema.pick({ reason: true }).parse(result),
    }));
}
