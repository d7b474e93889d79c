import { environmentSchema } from '../../core/protocol/build-and-environment.ts';
import { type FleetDevice, RECENT_DAYS } from '../../core/protocol/fleet.ts';
import type { AllowedRepositories } from '../identity/rights.ts';
import type { Database } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';

/** What a device has done in the last `RECENT_DAYS` days. */
export interface DeviceActivity extends Pick<FleetDevice, 'health' | 'environment'> {
  busy: number;
}

export const NO_ACTIVITY: DeviceActivity = {
  busy: 0,
  health: { attempts: 0, faults: 0, lastFault: null },
  environment: null,
};

interface DeviceKey {
  agentId: string;
  deviceId: string;
}

interface Row extends DeviceKey {
  seconds: number;
  attempts: number;
  faults: number;
  lastFault: { jobId: string; at: string; reason: string | null } | null;
  environment: { jobId: string; values: unknown; variables: object | null } | null;
}

export async function activityOfDevices(
  db: Database,
  reach: AllowedRepositories,
): Promise<(DeviceKey & DeviceActivity)[]> {
  const rows = await db.$queryRaw<Row[]>(activityQuery(reach));
  return rows.map(
    ({ seconds, attempts, faults, lastFault: fault, environment: latest, ...key }) => ({
      ...key,
      busy: Math.min(seconds / (RECENT_DAYS * 86_400), 1),
      health: {
        attempts,
        faults,
        lastFault: fault && {
          ...fault,
          at: new Date(fault.at).toISOString(),
          reason: fault.reason ?? '',
        },
      },
      environment: latest && {
        jobId: latest.jobId,
        values: environmentSchema.parse(latest.values),
        jobVariables: Object.keys(latest.variables ?? {}),
      },
    }),
  );
}

/** Each of the three parts reads only the end of one device's attempts, by their index. */
function activityQuery(reach: AllowedRepositories): Prisma.Sql {
  const readable =
    reach === 'all' ? Prisma.empty : Prisma.sql`AND r."repositoryName" = ANY(${reach})`;
  const itsAttempts = Prisma.sql`
    FROM "Attempt" a
    LEFT JOIN "Task" t ON t.id = a."taskId"
    LEFT JOIN "Job" j ON j.id = t."jobId"
    LEFT JOIN "Run" r ON r.id = j."runId"
    WHERE a."agentId" = agent.id AND a."deviceId" = device->>'id' ${readable}`;
  const recent = Prisma.sql`a."startedAt" > now() - make_interval(days => ${RECENT_DAYS})`;
  const failed = Prisma.sql`a.ending IN ('fault', 'lost')`;
  return Prisma.sql`
    SELECT agent.id AS "agentId", device->>'id' AS "deviceId", totals.*,
      (SELECT json_build_object('jobId', t."jobId", 'at', a."endedAt", 'reason', a.reason)
        ${itsAttempts} AND ${recent} AND ${failed}
        ORDER BY a."startedAt" DESC LIMIT 1) AS "lastFault",
      (SELECT json_build_object('jobId', t."jobId", 'values', j.result->'environments'->'head',
          'variables', j.spec->'head'->'env')
        ${itsAttempts} AND a.ending = 'completed' AND j.result->'environments'->'head' IS NOT NULL
        ORDER BY a."startedAt" DESC LIMIT 1) AS environment
    FROM "Agent" agent, jsonb_array_elements(agent.profile->'devices') device, LATERAL (
      SELECT count(*)::int AS attempts, (count(*) FILTER (WHERE ${failed}))::int AS faults,
        coalesce(extract(epoch FROM sum(coalesce(a."endedAt", now()) - a."startedAt")), 0)::float AS seconds
      ${itsAttempts} AND ${recent}) totals`;
}
