import { statfs } from 'node:fs/promises';
import { connectedAt } from '../fleet/agents.ts';
import { type Database, later } from '../store/database.ts';
import { Ending, NightState, Verdict } from '../store/generated/client.ts';

const HOUR_SECONDS = 3600;
const ENROLLED = { token: { revokedAt: null } };

export interface GaugeSources {
  db: Database;
  now: Date;
  dataFolder: string;
  checkQueues: () => Promise<unknown>;
}

/** A gauge that is read at each scrape: one number, or one for each value of its label. */
type LabGauge = { help: string } & (
  | { label?: undefined; read: (sources: GaugeSources) => Promise<number> }
  | { label: string; read: (sources: GaugeSources) => Promise<Record<string, number>> }
);

/** Every value is counted, also at zero, so that no series comes and goes. */
async function countEach<const Value extends string>(
  values: readonly Value[],
  count: (value: Value) => Promise<number>,
): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for (const value of values) counts[value] = await count(value);
  return counts;
}

/**
 * The state of the whole lab. PostgreSQL does the counting, over open or recent rows alone, and no
 * label holds a name that users choose: neither the cost nor the series grow with a lab's history.
 */
export const LAB_GAUGES: Record<string, LabGauge> = {
  vklab_agents: {
    help: 'Enrolled agents.',
    label: 'state',
    async read({ db, now }) {
      const all = await db.agent.count({ where: ENROLLED });
      const connected = await db.agent.count({ where: { ...ENROLLED, ...connectedAt(now) } });
      return { connected, offline: Math.max(all - connected, 0) };
    },
  },
  vklab_drained_devices: {
    help: 'Devices that someone has drained.',
    read: ({ db }) => db.drain.count({ where: { agent: ENROLLED } }),
  },
  vklab_quarantined_devices: {
    help: 'Devices that the lab has taken out of service.',
    read: ({ db }) => db.chart.count({ where: { agent: ENROLLED, quarantinedAt: { not: null } } }),
  },
  vklab_runs: {
    help: 'Runs that are not over.',
    label: 'state',
    read: ({ db }) =>
      countEach(['awaitingApproval', 'queued', 'running'], (state) =>
        db.run.count({ where: { state } }),
      ),
  },
  vklab_oldest_queued_run_age_seconds: {
    help: 'Time since the oldest run that has not begun was submitted, or 0.',
    async read({ db, now }) {
      const { _min } = await db.run.aggregate({
        where: { state: 'queued' },
        _min: { createdAt: true },
      });
      return Math.max(now.getTime() - (_min.createdAt ?? now).getTime(), 0) / 1000;
    },
  },
  vklab_tasks: {
    help: 'Tasks that are not over.',
    label: 'state',
    read: ({ db }) =>
      countEach(['queued', 'leased', 'judging'], (state) => db.task.count({ where: { state } })),
  },
  vklab_stranded_tasks: {
    help: 'Queued tasks that no connected device can take.',
    read: ({ db }) => db.task.count({ where: { state: 'queued', strandedSince: { not: null } } }),
  },
  vklab_last_hour_runs: {
    help: 'Runs that got their verdict in the last hour.',
    label: 'verdict',
    read: ({ db, now }) =>
      countEach(Object.values(Verdict), (verdict) =>
        db.run.count({ where: { verdict, finishedAt: { gt: later(now, -HOUR_SECONDS) } } }),
      ),
  },
  vklab_last_hour_attempts: {
    help: 'Attempts that ended in the last hour.',
    label: 'ending',
    read: ({ db, now }) =>
      countEach(Object.values(Ending), (ending) =>
        db.attempt.count({ where: { ending, endedAt: { gt: later(now, -HOUR_SECONDS) } } }),
      ),
  },
  vklab_last_day_nights: {
    help: 'Nights that came due in the last 24 hours.',
    label: 'state',
    read: ({ db, now }) =>
      countEach(Object.values(NightState), (state) =>
        db.night.count({ where: { state, dueAt: { gt: later(now, -24 * HOUR_SECONDS) } } }),
      ),
  },
  vklab_github_waiting_events: {
    help: 'Events from GitHub that are not yet handled.',
    read: ({ db }) => db.event.count({ where: { dueAt: { not: null } } }),
  },
  vklab_github_paused_installations: {
    help: 'Installations of the App that get no request for now, after errors or a rate limit.',
    read: ({ db, now }) => db.installation.count({ where: { pausedUntil: { gt: now } } }),
  },
  vklab_queues_up: {
    help: 'Whether the queues answer.',
    read: ({ checkQueues }) =>
      checkQueues().then(
        () => 1,
        () => 0,
      ),
  },
  vklab_database_bytes: {
    help: 'Size of the database.',
    async read({ db }) {
      const [{ bytes }] = await db.$queryRaw<[{ bytes: bigint }]>`
        SELECT pg_database_size(current_database()) AS bytes`;
      return Number(bytes);
    },
  },
  vklab_disk_bytes: {
    help: 'Space on the file system of the data folder.',
    label: 'space',
    async read({ dataFolder }) {
      const { bsize, bavail, blocks } = await statfs(dataFolder);
      return { free: bavail * bsize, total: blocks * bsize };
    },
  },
};
