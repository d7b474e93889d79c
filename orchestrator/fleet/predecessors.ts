import type { EnrolRequest } from '../../core/api/lease.ts';
import { agentProfileSchema } from '../../core/api/lease.ts';
import { hashOf } from '../identity/tokens.ts';
import type { Transaction } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';

export type Predecessor = Prisma.AgentGetPayload<{ include: { token: true } }>;

/**
 * The agent that a machine last was. It is known by its last token, or, when its data folder is
 * gone, by its name together with its host's name or one of its GPUs.
 */
export async function predecessorOf(
  tx: Transaction,
  { name, key, host, devices }: EnrolRequest,
): Promise<Predecessor | undefined> {
  const hash = key && hashOf(key);
  const candidates = await tx.agent.findMany({
    where: { OR: [{ name }, ...(hash ? [{ token: { hash } }] : [])] },
    include: { token: true },
    orderBy: { id: 'desc' },
  });
  const isSameMachine = ({ profile }: Predecessor): boolean => {
    const earlier = agentProfileSchema.parse(profile);
    const hasGpu = earlier.devices.some(({ id }) => devices.some((device) => device.id === id));
    return hasGpu || earlier.host.name === host.name;
  };
  return candidates.find(({ token }) => token.hash === hash) ?? candidates.find(isSameMachine);
}

/** Enrolling again must not end a drain or a quarantine, or wipe out strikes. */
export async function inheritRestrictions(
  tx: Transaction,
  from: Predecessor,
  agentId: string,
): Promise<void> {
  const where = { agentId: from.id };
  const drains = await tx.drain.findMany({ where });
  await tx.drain.createMany({ data: drains.map((drain) => ({ ...drain, agentId })) });
  const charts = await tx.chart.findMany({ where: { ...where, quarantinedAt: { not: null } } });
  await tx.chart.createMany({ data: charts.map((chart) => ({ ...chart, agentId })) });
  const strikes = await tx.strike.findMany({ where, omit: { id: true }, orderBy: { id: 'asc' } });
  await tx.strike.createMany({
    data: strikes.map((it) => ({ ...it, agentId, retrial: it.retrial ?? Prisma.DbNull })),
  });
}
