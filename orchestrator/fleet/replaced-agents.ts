import { classOf } from '../../core/devices/classes.ts';
import type { Device } from '../../core/devices/device.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Transaction } from '../store/database.ts';
import type { EnrolledAgent } from './agents.ts';

interface Enrolment {
  agent: EnrolledAgent;
  at: Date;
  joinTokenName: string | undefined;
}

/**
 * Leaves out the earlier records of machines that have enrolled anew, so that no run waits for a
 * driver which they no longer have. A machine's word is no proof of who it is. So such a record
 * keeps its token and all else, and one call from its agent brings it back for good.
 */
export async function withoutReplaced(
  db: Transaction,
  agents: EnrolledAgent[],
): Promise<EnrolledAgent[]> {
  const machines = groupBy(agents, ({ name, host }) => JSON.stringify([name, host.name]));
  const replaced = new Set<EnrolledAgent>();
  for (const namesakes of machines.values()) {
    if (namesakes.length < 2 || namesakes.every(({ connected }) => connected)) continue;
    const enrolments = await enrolmentsOf(db, namesakes);
    for (const [place, earlier] of enrolments.entries()) {
      if (enrolments.slice(place + 1).some((later) => replaces(later, earlier))) {
        replaced.add(earlier.agent);
      }
    }
  }
  return agents.filter((agent) => !replaced.has(agent));
}

/** Names each class that only a replaced record has, since it may be another machine's after all. */
export function notesOnReplaced(agents: EnrolledAgent[], kept: EnrolledAgent[]): string[] {
  if (kept.length === agents.length) return [];
  const classesOf = ({ devices, host }: EnrolledAgent): string[] =>
    devices.map((device) => classOf(device, host));
  const served = new Set(kept.flatMap(classesOf));
  const lost = new Set(agents.flatMap(classesOf).filter((it) => !served.has(it)));
  return [...lost].map(
    (it) =>
      `No job was planned for ${it}, as its machine seems to have enrolled anew. Revoking the earlier agent ends this note.`,
  );
}

async function enrolmentsOf(db: Transaction, agents: EnrolledAgent[]): Promise<Enrolment[]> {
  const rows = await db.agent.findMany({
    where: { id: { in: agents.map(({ id }) => id) } },
    select: { id: true, token: { include: { issuer: true } } },
  });
  const tokens = new Map(rows.map(({ id, token }) => [id, token]));
  return agents.flatMap((agent) => {
    const token = tokens.get(agent.id);
    return token ? { agent, at: token.createdAt, joinTokenName: token.issuer?.name } : [];
  });
}

/** An admin names each join token, so one person's invite can't set aside another's machine. */
function replaces(later: Enrolment, { agent, joinTokenName }: Enrolment): boolean {
  const isSilentSince = !agent.connected && agent.lastSeenAt < later.at;
  const isSameInvitee = [joinTokenName ?? agent.name, agent.name].some(
    (name) => name === later.joinTokenName,
  );
  // By model, since a new driver can change a device's id.
  const isStillThere = ({ compileOnly, vendorId, deviceId }: Device): boolean =>
    later.agent.devices.some(
      (it) =>
        it.compileOnly === compileOnly && it.vendorId === vendorId && it.deviceId === deviceId,
    );
  const gpus = agent.devices.filter(({ compileOnly }) => !compileOnly);
  return (
    isSilentSince && isSameInvitee && (gpus.length > 0 ? gpus : agent.devices).every(isStillThere)
  );
}
