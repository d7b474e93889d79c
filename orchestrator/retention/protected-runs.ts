import { CHECKED } from '../github/watched-refs.ts';
import type { Database } from '../store/database.ts';

/** The runs that something still points to. They stay, with their logs, however old they are. */
export async function protectedRuns(db: Database): Promise<string[]> {
  // History is asked first. A nightly diff turns into a regression, and must not be missed by both.
  const byHistory = await runsKeptByHistory(db);
  return [
    ...byHistory,
    ...(await runsKeptByRegressions(db)),
    ...(await runsKeptByGithub(db)),
    ...(await runsKeptByQuarantines(db)),
  ];
}

/** Those that a quarantined device has to repeat. Without them a check would let it back in. */
async function runsKeptByQuarantines(db: Database): Promise<string[]> {
  const agent = { charts: { some: { quarantinedAt: { not: null } } } };
  const jobs = await db.job.findMany({
    where: { strikes: { some: { agent } } },
    select: { runId: true },
  });
  return jobs.map(({ runId }) => runId);
}

/** Each track's last night, which its next is compared with, and those whose diff is not yet processed. */
async function runsKeptByHistory(db: Database): Promise<string[]> {
  const latest = await db.point.groupBy({
    by: ['trackId', 'suite'],
    where: { tested: true },
    _max: { id: true },
  });
  const ids = latest.flatMap(({ _max }) => _max.id ?? []);
  const points = await db.point.findMany({
    where: { OR: [{ id: { in: ids } }, { news: { isNot: null } }] },
    select: { runId: true },
  });
  return points.map(({ runId }) => runId);
}

/** Those behind the checks of an open pull request or a branch, and those yet to be published. */
async function runsKeptByGithub(db: Database): Promise<string[]> {
  const current = await db.report.groupBy({
    by: ['subjectId'],
    where: { ...CHECKED, subject: { closed: false } },
    _max: { id: true },
  });
  const ids = current.flatMap(({ _max }) => _max.id ?? []);
  const reports = await db.report.findMany({
    where: { OR: [{ id: { in: ids } }, { settled: false }] },
    select: { runId: true },
  });
  return reports.flatMap(({ runId }) => runId ?? []);
}

/** The runs that an unfixed regression or a running bisection points to. */
async function runsKeptByRegressions(db: Database): Promise<string[]> {
  const unfixed = { regression: { state: { not: 'fixed' } } } as const;
  const nights = await db.sighting.groupBy({ by: ['runId'], where: unfixed });
  const bisections = await db.bisection.findMany({
    where: { OR: [{ state: 'running' }, { sightings: { some: unfixed } }] },
    select: { runId: true, steps: { select: { runId: true } } },
  });
  const steps = bisections.flatMap((bisection) => bisection.steps);
  return [...new Set([...nights, ...bisections, ...steps].map(({ runId }) => runId))];
}
