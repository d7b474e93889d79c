import { AWAY_DAYS } from '../../core/history/target-status.ts';
import { narrowsJobs } from '../../core/planning/nightly-jobs.ts';
import { originOf } from '../../core/planning/variants.ts';
import type { MissedNight, TargetList } from '../../core/protocol/repository.ts';
import { runOptionsSchema } from '../../core/suites/run-options.ts';
import type { Lab } from '../lab.ts';
import { later, type Transaction } from '../store/database.ts';
import type { Job, Prisma } from '../store/generated/client.ts';

const NIGHTS_LOOKED_AT = 30;
const DAY_SECONDS = 86_400;

/** The jobs that history has no point of. */
const UNRECORDED = {
  where: { OR: [{ verdict: null }, { lineage: null }] },
  select: { target: true, lineage: true, suite: true },
} satisfies Prisma.Run$jobsArgs;

const NIGHT_PARTS = {
  run: {
    select: {
      state: true,
      createdAt: true,
      jobs: UNRECORDED,
      _count: { select: { jobs: true } },
    },
  },
} satisfies Prisma.NightInclude;
type NightRow = Prisma.NightGetPayload<{ include: typeof NIGHT_PARTS }>;

const ANYWHERE = { target: null, lineage: null, suite: null };

/** What the latest nights should have tested and did not, which history alone does not show. */
export async function coverageGapsOf(
  { db, now }: Lab,
  repositoryName: string,
): Promise<Omit<TargetList, 'targets'>> {
  const schedule = await db.schedule.findUnique({ where: { repositoryName } });
  const nights = await db.night.findMany({
    where: { repositoryName },
    orderBy: [{ dueAt: 'desc' }, { id: 'desc' }],
    take: NIGHTS_LOOKED_AT,
    include: NIGHT_PARTS,
  });
  const daysAgo = (days: number): Date => later(new Date(now()), -days * DAY_SECONDS);
  const all = nights.flatMap((night, place) => [
    ...lapsesOfRun(night),
    ...(isLate(night, daysAgo(1)) ? [lateness(night, nights.slice(place + 1))] : []),
    // A schedule may leave weeks between nights, and then only a late one is overdue.
    ...(schedule?.nextAt ? [] : staleness(night, daysAgo(AWAY_DAYS))),
  ]);
  const latest = new Map(
    all
      .toReversed()
      .map((it) => [JSON.stringify([it.status, it.target, it.lineage, it.suite]), it]),
  );
  const full = await lastFullNight(db, repositoryName);
  return {
    lapses: [...latest.values()],
    lastFullNightAt: full?.createdAt.toISOString() ?? null,
    configuredTargets: full && [...new Set(full.jobs.map(({ target }) => originOf(target)))],
  };
}

export interface FullNight {
  /** Of its run. */
  id: string;
  createdAt: Date;
  jobs: Pick<Job, 'target' | 'lineage' | 'suite'>[];
}

/** The last night that planned every target of the config, and has ended. */
export async function lastFullNight(
  db: Transaction,
  repositoryName: string,
): Promise<FullNight | null> {
  const nights = await db.night.findMany({
    where: { repositoryName },
    orderBy: [{ dueAt: 'desc' }, { id: 'desc' }],
    take: NIGHTS_LOOKED_AT,
    select: { run: { select: { id: true, state: true, options: true, createdAt: true } } },
  });
  const run = nights.find(
    ({ run }) => run?.state === 'done' && !narrowsJobs(runOptionsSchema.parse(run.options)),
  )?.run;
  if (!run) return null;
  const jobs = await db.job.findMany({ where: { runId: run.id }, select: UNRECORDED.select });
  return jobs.length > 0 ? { id: run.id, createdAt: run.createdAt, jobs } : null;
}

const ENDINGS = {
  done: { status: 'unjudged', why: 'Its last night could not run it.' },
  cancelled: { status: 'cancelled', why: 'Its last night was cancelled.' },
} as const;

function lapsesOfRun({ run, runId }: NightRow): MissedNight[] {
  if (run?.state !== 'done' && run?.state !== 'cancelled') return [];
  const lapse = { ...ENDINGS[run.state], runId, until: run.createdAt.toISOString() };
  const places = run._count.jobs === 0 ? [ANYWHERE] : run.jobs;
  return places.map((place) => ({ ...lapse, ...place }));
}

function isLate({ state, run, dueAt }: NightRow, yesterday: Date): boolean {
  if (state === 'missed' || state === 'failed') return true;
  return run?.state !== 'done' && run?.state !== 'cancelled' && dueAt < yesterday;
}

function lateness({ dueAt, reason, runId }: NightRow, earlier: NightRow[]): MissedNight {
  const why = `The night of ${dayOf(dueAt)} ${runId ? 'has not ended' : 'did not run'}. ${reason ?? ''}`;
  const until = earlier.find(({ run }) => run)?.run?.createdAt ?? dueAt;
  return { status: 'overdue', why: why.trim(), runId, ...ANYWHERE, until: until.toISOString() };
}

function staleness({ dueAt, run, runId }: NightRow, limit: Date): MissedNight[] {
  if (!run || dueAt >= limit) return [];
  const why = `No night has tested it since ${dayOf(dueAt)}.`;
  return [{ status: 'overdue', why, runId, ...ANYWHERE, until: run.createdAt.toISOString() }];
}

function dayOf(time: Date): string {
  return time.toISOString().slice(0, 10);
}
