import { groupBy } from '../../core/group-by.ts';
import { placeOf } from '../../core/planning/placement.ts';
import type { Agent } from '../../core/protocol/fleet.ts';
import { checkSchema } from '../../core/protocol/health.ts';
import { describeAgent, enrolledAgents } from '../fleet/agents.ts';
import { recentStrikes } from '../health/strikes.ts';
import { type AllowedRepositories, reaches } from '../identity/rights.ts';
import { type Database, databaseTime } from '../store/database.ts';

/** Every agent, with its devices' strikes and checks, latest first. */
export async function describeAgents(db: Database, reach: AllowedRepositories): Promise<Agent[]> {
  const orderBy = { id: 'desc' } as const;
  const [agents, checkRows, strikeRows] = await Promise.all([
    enrolledAgents(db),
    db.check.findMany({ orderBy }),
    db.strike.findMany({
      where: recentStrikes(await databaseTime(db)),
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
        strikes: (strikes.get(place) ?? []).map(({ at, reason, jobId, job }) => ({
          at: at.toISOString(),
          reason,
          jobId: reaches(reach, job.run.repositoryName) ? jobId : null,
        })),
      };
    }),
  );
}
