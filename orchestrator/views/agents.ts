import { groupBy } from '../../core/group-by.ts';
import { placeOf } from '../../core/planning/placement.ts';
import type { Agent } from '../../core/protocol/fleet.ts';
import { checkSchema, type Fitness } from '../../core/protocol/health.ts';
import { describeAgent, enrolledAgents } from '../fleet/agents.ts';
import { latestRetrial } from '../health/retrials.ts';
import { recentStrikes } from '../health/strikes.ts';
import { type AllowedRepositories, reaches } from '../identity/rights.ts';
import { type Database, databaseTime } from '../store/database.ts';

/** Every agent, with its devices' strikes and checks, latest first. */
export async function describeAgents(db: Database, reach: AllowedRepositories): Promise<Agent[]> {
  const orderBy = { id: 'desc' } as const;
  const charts = await db.chart.findMany({ where: { quarantinedAt: { not: null } } });
  const counting = [recentStrikes(await databaseTime(db))];
  const retrials = new Map<string, Fitness['retrial']>();
  for (const { agentId, deviceId, quarantinedAt } of charts) {
    if (!quarantinedAt) continue;
    const key = { agentId, deviceId };
    // Strikes don't expire during a quarantine.
    counting.push({ ...key, ...recentStrikes(quarantinedAt) });
    retrials.set(placeOf(key), await latestRetrial(db, reach, key, quarantinedAt));
  }
  const [agents, checkRows, strikeRows] = await Promise.all([
    enrolledAgents(db),
    db.check.findMany({ orderBy }),
    db.strike.findMany({
      where: { OR: counting },
      omit: { retrial: true },
      include: { job: { select: { run: { select: { repositoryName: true } } } } },
      orderBy,
    }),
  ]);
  const checks = groupBy(checkRows, placeOf);
  const strikes = groupBy(strikeRows, placeOf);
  return agents.map((agent) =>
    describeAgent(agent, (deviceId) => {
      const place = placeOf({ agentId: agent.id, deviceId });
      return {
        checks: (checks.get(place) ?? []).map((row) =>
          checkSchema.parse({ ...row, at: row.at.toISOString() }),
        ),
        retrial: retrials.get(place) ?? null,
        strikes: (strikes.get(place) ?? []).map(({ at, reason, jobId, job }) => ({
          at: at.toISOString(),
          reason,
          jobId: reaches(reach, job.run.repositoryName) ? jobId : null,
        })),
      };
    }),
  );
}
