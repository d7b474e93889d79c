import { hostKeyOf } from '../../core/devices/device.ts';
import type { ConnectedDevice } from '../../core/planning/assign-tasks.ts';
import type { Transaction } from '../store/database.ts';
import type { AgentFilter } from './agent-rows.ts';
import { type EnrolledAgent, enrolledAgents } from './agents.ts';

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
          party: work?.party ?? null,
        };
      }),
    );
}
