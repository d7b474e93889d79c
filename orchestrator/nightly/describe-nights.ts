import { narrowsCases, narrowsJobs } from '../../core/planning/nightly-jobs.ts';
import {
  type Night,
  type Nights,
  type NightsQuery,
  type StartedNight,
  startedNightSchema,
} from '../../core/protocol/night.ts';
import { runOptionsSchema } from '../../core/suites/run-options.ts';
import type { Lab } from '../lab.ts';
import { upstreamOf } from '../repositories/upstream.ts';
import type { Database } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';

const include = { run: { select: { state: true, verdict: true, options: true } } };
type NightRow = Prisma.NightGetPayload<{ include: typeof include }>;

export async function describeNight(db: Database, runId: string): Promise<StartedNight> {
  const night = await db.night.findUniqueOrThrow({ where: { runId }, include });
  return startedNightSchema.parse(summarise(night));
}

/** Oldest first. */
export async function findNights(db: Database, where: Prisma.NightWhereInput): Promise<Night[]> {
  return (await db.night.findMany({ where, orderBy: { dueAt: 'asc' }, include })).map(summarise);
}

export async function listNights(
  lab: Lab,
  repositoryName: string,
  { limit, before }: NightsQuery,
): Promise<Nights> {
  const { db } = lab;
  const schedule = await db.schedule.findUnique({ where: { repositoryName } });
  const nights = await db.night.findMany({
    where: { repositoryName, dueAt: { lt: before } },
    orderBy: [{ dueAt: 'desc' }, { id: 'desc' }],
    take: limit,
    include,
  });
  return {
    branch: (await upstreamOf(lab, repositoryName))?.branch ?? null,
    schedule: schedule && {
      lines: schedule.lines,
      timezone: schedule.timezone,
      nextAt: schedule.nextAt?.toISOString() ?? null,
      problem: schedule.problem,
    },
    nights: nights.map(summarise),
  };
}

function summarise(night: NightRow): Night {
  const { id, schedule, reason, commit, runId } = night;
  const options = runOptionsSchema.parse(night.run?.options ?? {});
  return {
    id,
    repository: night.repositoryName,
    schedule,
    dueAt: night.dueAt.toISOString(),
    state: stateOf(night),
    reason,
    commit,
    runId,
    verdict: night.run?.verdict ?? null,
    isNarrowed: narrowsCases(options) || narrowsJobs(options),
  };
}

function stateOf({ state, run }: NightRow): Night['state'] {
  if (state !== 'started') return state;
  return run?.state === 'done' || run?.state === 'cancelled' ? run.state : 'running';
}
