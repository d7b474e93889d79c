import { pino } from 'pino';
import { PROTOCOL_VERSION } from '../../../core/api/lease.ts';
import { groupBy } from '../../../core/group-by.ts';
import { driverAndBootOf } from '../../../orchestrator/fleet/device-health.ts';
import { profileColumnsOf } from '../../../orchestrator/fleet/profiles.ts';
import { createToken } from '../../../orchestrator/identity/tokens.ts';
import { openDatabase } from '../../../orchestrator/store/database.ts';
import { migrate } from '../../../orchestrator/store/migrations.ts';
import { generateHistory } from '../generated-history.ts';
import { addDetails } from './details.ts';
import { MACHINES } from './fleet.ts';
import { addFinishedJobs, addOpenJobs, jobsOf } from './jobs.ts';
import { addRegressions } from './regressions.ts';
import { chronicle, DAY, MINUTE } from './runs.ts';
import { makeScenes, PERF_CASES, recordedCases } from './scenes.ts';
import { insert } from './tables.ts';

/** Start the lab with these, or it gives up on the queued jobs and removes the oldest runs. */
export const PATIENCE = { VKLAB_DEVICE_WAIT_SECONDS: '2592000', VKLAB_KEEP_RUN_DAYS: '3650' };

const OPEN_RUNS = 3;
/** Only the latest runs have evidence and logs. */
const DETAILED_RUNS = 60;
const LONG_LOG_BYTES = 95e6;

/**
 * Fills an empty database, and a data folder, with the past of a lab of 20 classes. Its last runs
 * are under way. It gives the ids of things that are worth a look.
 */
export async function generateLab({
  databaseUrl,
  dataFolder,
  repository = 'generated/ggml',
  runs = 20_000,
  days = 365,
  logBytes = LONG_LOG_BYTES,
  everyNthCase = 1,
}) {
  await migrate(databaseUrl, 'prisma/migrations');
  const db = openDatabase(databaseUrl, pino({ level: 'silent' }));
  try {
    return await fill(db, dataFolder, {
      repository,
      runs,
      days,
      logBytes,
      everyNthCase,
      now: Date.now() - 20 * MINUTE,
    });
  } finally {
    await db.$disconnect();
  }
}

async function fill(db, dataFolder, extent) {
  const { repository } = extent;
  const cases = recordedCases().filter((_, place) => place % extent.everyNthCase === 0);
  const scenes = makeScenes(cases);
  const all = chronicle(extent);
  const open = all.filter(({ row }) => row.pull).slice(-OPEN_RUNS);
  const finished = all.filter((run) => !open.includes(run));
  const nights = finished.filter(({ row }) => row.trigger === 'nightly');

  await addFleet(db, extent.now);
  await db.repository.createMany({ data: { name: repository }, skipDuplicates: true });
  await insert(
    db,
    'Run',
    finished.map(({ row }) => ({ pull: null, ...row })),
  );
  await addFinishedJobs(db, scenes, jobsOf(finished));
  await addOpenRuns(db, scenes, open);

  const detailed = jobsOf([...new Set([nights.at(-1), ...finished.slice(-DETAILED_RUNS)])]);
  const longest = detailed.findLast(({ scene }) => scene === 'regression');
  await addDetails(db, dataFolder, scenes.regression, [longest], extent.logBytes);
  const others = detailed.filter((job) => job !== longest);
  for (const [scene, jobs] of groupBy(others, (job) => job.scene)) {
    await addDetails(db, dataFolder, scenes[scene], jobs);
  }

  const names = [...new Set(cases.map(({ name }) => name))];
  await addNights(db, repository, nights, names);
  const failingCases = scenes.regression.result.changes.map(({ name }) => name);
  const regressions = await addRegressions(db, nights, failingCases);
  await db.$executeRaw`VACUUM ANALYZE`;
  return {
    repository,
    runs: finished.map(({ row }) => row),
    /** The jobs with all their cases and a log, and the one whose log is 100 MB long. */
    detailed,
    longest,
    cases: names,
    failingCases,
    /** Each is also the id of its bisection. */
    regressions,
    perfCases: PERF_CASES,
  };
}

/** Those that test no pull requests wait for work, but for the last two, which are offline. */
async function addFleet(db, now) {
  const idle = MACHINES.filter(({ testsPulls }) => !testsPulls).slice(0, -2);
  for (const machine of MACHINES) {
    const { target: id, host, device } = machine;
    const { id: tokenId } = await createToken(db, 'agent', host.name);
    const profile = {
      protocol: PROTOCOL_VERSION,
      host,
      devices: [device],
      suites: ['ops', 'timing'],
    };
    // No agent is there to keep in touch, so those that are to look connected were seen ahead.
    const lastSeenAt = new Date(now + (idle.includes(machine) ? 30 * DAY : 0));
    const data = { id, name: host.name, tokenId, ...profileColumnsOf(profile), lastSeenAt };
    await db.agent.create({ data });
    const checked = {
      checkedIn: driverAndBootOf(device, profile),
      dueAt: new Date(now + 30 * DAY),
    };
    await db.chart.create({ data: { agentId: id, deviceId: device.id, ...checked } });
  }
}

async function addOpenRuns(db, scenes, runs) {
  const rows = runs.map(({ row }, index) => {
    return { ...row, state: index === 0 ? 'running' : 'queued', verdict: null, finishedAt: null };
  });
  await insert(db, 'Run', rows);
  const jobs = jobsOf(runs);
  await addOpenJobs(
    db,
    scenes,
    jobs,
    jobs.filter(({ runId }) => runId === rows[0].id),
  );
}

async function addNights(db, repository, nights, cases) {
  const told = nights.map(({ row }) => ({ runId: row.id, commit: row.commit, at: row.createdAt }));
  const data = told.map(({ at, ...night }) => {
    return {
      ...night,
      repositoryName: repository,
      schedule: '0 2 * * *',
      dueAt: at,
      state: 'started',
    };
  });
  await db.night.createMany({ data });
  const history = { tracks: MACHINES, nights: told, cases, perfCases: PERF_CASES };
  await generateHistory(db, { repository, ...history });
  await db.$executeRaw`
    UPDATE "Point" p SET "jobId" = j.id, verdict = j.verdict FROM "Track" t, "Job" j
    WHERE t.id = p."trackId" AND (j."runId", j.target, j.suite) = (p."runId", t.target, p.suite::text)`;
}
