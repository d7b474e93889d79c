import type { AgentProfile } from '../../core/api/lease.ts';
import { classOf } from '../../core/devices/classes.ts';
import { hostKeyOf } from '../../core/devices/device.ts';
import { servesRepository } from '../../core/owner/repositories.ts';
import type { ConnectedDevice } from '../../core/planning/assign-tasks.ts';
import { fairShareGroupOf } from '../../core/planning/fair-share.ts';
import { type BuilderApproval, NO_DEVICE } from '../../core/protocol/build.ts';
import type { Agent, Drain } from '../../core/protocol/fleet.ts';
import { FIT, type Fitness, type FitnessState } from '../../core/protocol/health.ts';
import { later, type Transaction } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import {
  type AgentFilter,
  type AgentRow,
  BETWEEN_CALLS_SECONDS,
  readAgentRows,
} from './agent-rows.ts';
import { healthByDevice } from './device-health.ts';
import { withProfiles } from './profiles.ts';

/** What `fairShareGroupOf` needs of a run. */
export const FAIR_SHARE_COLUMNS = { select: { id: true, repositoryName: true, pull: true } };

export interface EnrolledAgent extends AgentProfile {
  id: string;
  name: string;
  warmTrees: string[];
  lastSeenAt: Date;
  connected: boolean;
  /** It has a long poll open, which has brought no lease yet. */
  waiting: boolean;
  /** Who has let it build for others. */
  builder: BuilderApproval | null;
  /** It holds a lease that is only for that. */
  isBuilding: boolean;
  /** The leases that it holds for its devices. */
  work: { deviceId: string; suite: string; fairShareGroup: string }[];
  /** By the device's id. */
  drains: Map<string, Drain>;
  standings: Map<string, FitnessState>;
}

/** Every agent that has not been revoked, or those among some, oldest first. */
export async function enrolledAgents(
  db: Transaction,
  among?: AgentFilter,
): Promise<EnrolledAgent[]> {
  const rows = await withProfiles(db, await readAgentRows(db, among));
  return rows.map(([row, profile]) => agentOf(row, profile));
}

function agentOf(row: AgentRow, profile: AgentProfile): EnrolledAgent {
  const { id, name, waiting, approval } = row;
  const leases = row.leases ?? [];
  const work = leases
    .filter(({ deviceId }) => deviceId !== NO_DEVICE)
    .map(({ deviceId, suite, ...run }) => ({
      deviceId,
      suite,
      fairShareGroup: fairShareGroupOf(run),
    }));
  const drains = (row.drains ?? []).map(({ deviceId, by, reason, at }): [string, Drain] => [
    deviceId,
    { by, reason, at: new Date(at).toISOString() },
  ]);
  return {
    id,
    name,
    warmTrees: row.warmTrees ?? [],
    lastSeenAt: new Date(row.lastSeenAt),
    connected: waiting || leases.length > 0 || row.justSeen,
    waiting,
    builder: approval && { by: approval.by, at: new Date(approval.at).toISOString() },
    isBuilding: work.length < leases.length,
    work,
    drains: new Map(drains),
    standings: healthByDevice(profile, row.charts ?? []),
    ...profile,
  };
}

/** To a repository that an agent's owner does not serve, that agent is not in the lab. */
export function serving(agents: EnrolledAgent[], repository: string): EnrolledAgent[] {
  return agents.filter(({ repositories }) => servesRepository(repositories, repository));
}

/** The same test as `connected`, for the database to count by. */
export function connectedAt(now: Date): Prisma.AgentWhereInput {
  const seen = { lastSeenAt: { gt: later(now, -BETWEEN_CALLS_SECONDS) } };
  return { OR: [seen, { waitingUntil: { gt: now } }, { attempts: { some: { ending: null } } }] };
}

export function describeAgent(
  agent: EnrolledAgent,
  recordOf: (deviceId: string) => Pick<Fitness, 'strikes' | 'checks' | 'retrial'>,
): Agent {
  const { id, name, version = null, connected, host, untrustedWork, builder } = agent;
  const devices = agent.devices.map((device) => ({
    ...device,
    class: classOf(device, host),
    drain: agent.drains.get(device.id) ?? null,
    fitness: { ...FIT, ...agent.standings.get(device.id), ...recordOf(device.id) },
  }));
  const lastSeenAt = agent.lastSeenAt.toISOString();
  const pause = connected ? agent.pause : null;
  const building = { buildsFor: agent.toolchains.map(({ platform }) => platform), builder };
  return {
    id,
    name,
    version,
    connected,
    lastSeenAt,
    host,
    untrustedWork,
    pause,
    ...building,
    devices,
  };
}

export async function markSeen(db: Transaction, id: string): Promise<void> {
  await db.$executeRaw`UPDATE "Agent" SET "lastSeenAt" = clock_timestamp() WHERE id = ${id}`;
}

export async function connectedDevices(
  db: Transaction,
  among?: AgentFilter,
): Promise<ConnectedDevice[]> {
  return devicesOf(await enrolledAgents(db, among));
}

/** The devices of those that are connected, as planning sees them. */
export function devicesOf(agents: EnrolledAgent[]): ConnectedDevice[] {
  const builders = agents.filter(({ isBuilding }) => isBuilding);
  const building = new Set(builders.map(({ host }) => hostKeyOf(host)));
  return agents
    .filter(({ connected }) => connected)
    .flatMap((agent) =>
      agent.devices.map((device) => {
        const work = agent.work.find(({ deviceId }) => deviceId === device.id);
        return {
          agentId: agent.id,
          device,
          host: agent.host,
          suites: agent.suites,
          untrustedWork: agent.untrustedWork,
          repositories: agent.repositories,
          warmTrees: agent.warmTrees,
          waiting: agent.waiting,
          pause: agent.pause,
          besideBuild: building.has(hostKeyOf(agent.host)),
          drained: agent.drains.has(device.id),
          fitness: agent.standings.get(device.id)?.state ?? 'fit',
          suite: work?.suite ?? null,
          fairShareGroup: work?.fairShareGroup ?? null,
        };
      }),
    );
}
