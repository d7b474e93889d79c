import { createHash } from 'node:crypto';
import { type AgentProfile, agentProfileSchema } from '../../core/api/lease.ts';
import { hostKeyOf } from '../../core/devices/device.ts';
import { selectRows } from '../store/bulk.ts';
import type { Transaction } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';
import { hint } from '../store/live-updates.ts';

export interface ProfileColumns {
  profile: AgentProfile;
  profileHash: string;
  hostKey: string;
}

export function profileColumnsOf(profile: AgentProfile): ProfileColumns {
  const profileHash = createHash('sha256').update(JSON.stringify(profile)).digest('base64url');
  return { profile, profileHash, hostKey: hostKeyOf(profile.host) };
}

/** Stores what a locked agent now says of itself. */
export async function replaceProfile(
  tx: Transaction,
  id: string,
  columns: ProfileColumns,
): Promise<void> {
  const before = await tx.agent.findUniqueOrThrow({ where: { id }, select: { profile: true } });
  await tx.agent.updateMany({ where: { id }, data: columns });
  const { pause } = agentProfileSchema.parse(before.profile);
  if (pause !== columns.profile.pause) await hint(tx, { topic: 'fleet' });
}

interface Versioned {
  id: string;
  profileHash: string;
}

/** A profile lists each device's limits and extensions, and seldom changes. Keyed by agent id. */
const lastRead = new Map<string, { profileHash: string; profile: AgentProfile }>();

/** Pairs these agents with their profiles, reading only those that are new to this process. */
export async function withProfiles<Row extends Versioned>(
  db: Transaction,
  rows: Row[],
): Promise<[Row, AgentProfile][]> {
  const stale = rows.filter(({ id, profileHash }) => lastRead.get(id)?.profileHash !== profileHash);
  if (stale.length > 0) await readProfiles(db, stale);
  return rows.flatMap((row) => {
    const read = lastRead.get(row.id);
    return read ? [[row, read.profile]] : [];
  });
}

async function readProfiles(db: Transaction, agents: Versioned[]): Promise<void> {
  const ids = agents.map(({ id }) => id);
  const query = Prisma.sql`SELECT id, "profileHash", profile FROM "Agent" WHERE id = ANY(${ids})`;
  for (const { id, profileHash, profile } of await selectRows<Versioned & ProfileColumns>(
    db,
    query,
  )) {
    lastRead.set(id, { profileHash, profile: agentProfileSchema.parse(profile) });
  }
}
