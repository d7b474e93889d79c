import { selectRows } from '../store/bulk.ts';
import type { Transaction } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';

/** An agent asks again within this time after a poll or a task. */
export const BETWEEN_CALLS_SECONDS = 5;

/** Some of the fleet: one agent, all in one host, or all in the host of one agent. */
export type AgentFilter = { id: string } | { hostKey: string } | { hostOf: string };

/** An agent without its profile. Times are text, and a list with nothing in it is null. */
export interface AgentRow {
  id: string;
  name: string;
  profileHash: string;
  warmTrees: string[] | null;
  lastSeenAt: string;
  justSeen: boolean;
  waiting: boolean;
  approval: { by: string; at: string } | null;
  leases: OpenLease[] | null;
  drains: { deviceId: string; by: string; reason: string; at: string }[] | null;
  charts: DeviceHealthRow[] | null;
}

interface OpenLease {
  deviceId: string;
  suite: string;
  /** These three are its run's. */
  id: string;
  repositoryName: string;
  pull: number | null;
}

export interface DeviceHealthRow {
  deviceId: string;
  checkedIn: string | null;
  troubled: boolean;
  quarantine: { since: string; reason: string | null; dueAt: string } | null;
}

const LEASES = Prisma.sql`
  SELECT json_agg(lease) FROM (
    SELECT "deviceId", suite, r.id, "repositoryName", pull
    FROM "Attempt" JOIN "Task" t ON t.id = "taskId"
      JOIN "Job" j ON j.id = t."jobId" JOIN "Run" r ON r.id = j."runId"
    WHERE ending IS NULL AND "agentId" = a.id) lease`;

const DRAINS = Prisma.sql`SELECT json_agg(d) FROM "Drain" d WHERE "agentId" = a.id`;

const CHARTS = Prisma.sql`
  SELECT json_agg(chart) FROM (
    SELECT "deviceId", "checkedIn", troubled,
      CASE WHEN "quarantinedAt" IS NOT NULL
        THEN json_build_object('since', "quarantinedAt", 'reason', reason, 'dueAt', "dueAt")
      END AS quarantine
    FROM "Chart" WHERE "agentId" = a.id) chart`;

const APPROVAL = Prisma.sql`SELECT to_json(b) FROM "Builder" b WHERE "agentId" = a.id`;

function conditionOf(among: AgentFilter | undefined): Prisma.Sql {
  if (!among) return Prisma.sql`true`;
  if ('id' in among) return Prisma.sql`a.id = ${among.id}`;
  if ('hostKey' in among) return Prisma.sql`"hostKey" = ${among.hostKey}`;
  return Prisma.sql`"hostKey" = (SELECT "hostKey" FROM "Agent" WHERE id = ${among.hostOf})`;
}

/** The agents that have not been revoked, oldest first. It is one query, as each lease needs it. */
export function readAgentRows(db: Transaction, among?: AgentFilter): Promise<AgentRow[]> {
  const query = Prisma.sql`
    SELECT a.id, a.name, "profileHash", "warmTrees", "lastSeenAt",
      "lastSeenAt" > clock_timestamp() - make_interval(secs => ${BETWEEN_CALLS_SECONDS}) AS "justSeen",
      coalesce("waitingUntil" > clock_timestamp(), false) AS waiting,
      (${APPROVAL}) AS approval, (${LEASES}) AS leases, (${DRAINS}) AS drains, (${CHARTS}) AS charts
    FROM "Agent" a JOIN "Token" ON "Token".id = "tokenId"
    WHERE "revokedAt" IS NULL AND ${conditionOf(among)}
    ORDER BY a.id`;
  return selectRows(db, query);
}
