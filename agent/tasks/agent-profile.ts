import { BUILDS_WHEN_IDLE, WARMS_WHEN_IDLE } from '../../core/api/idle-build.ts';
import { PROTOCOL_VERSION } from '../../core/api/lease.ts';
import type { Device } from '../../core/devices/device.ts';
import { SHARED_BUNDLES } from '../../core/protocol/build.ts';
import { SUITE_NAMES } from '../../core/suites/registry.ts';
import { warmTrees } from '../bundles/bundle.ts';
import type { AgentContext } from '../context.ts';
import { healthAbilities } from '../devices/recovery.ts';
import type { Offer } from '../lease/poll.ts';

interface AgentState {
  devices: Device[];
  pause: string | null;
  leases: string[];
}

export async function offerOf(
  context: AgentContext,
  { devices, pause, leases }: AgentState,
): Promise<Offer> {
  const { host, site, containment, owner, sharing } = context;
  const compiles = sharing?.role !== 'tests';
  return {
    profile: {
      protocol: PROTOCOL_VERSION,
      host,
      devices,
      suites: SUITE_NAMES,
      untrustedWork: containment?.work ?? 'refused',
      abilities: [
        ...healthAbilities(context),
        ...(owner.allow.idleBuilds && compiles ? [BUILDS_WHEN_IDLE] : []),
        ...(owner.allow.idleWarmUps && compiles ? [WARMS_WHEN_IDLE] : []),
        ...(sharing ? [SHARED_BUNDLES] : []),
      ],
      compiles,
      toolchains: (await sharing?.toolchains.all()) ?? [],
      pause,
      repositories: owner.repositories,
    },
    warmTrees: await warmTrees(site.bundles),
    leases,
  };
}
