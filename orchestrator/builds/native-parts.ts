import type { Readable } from 'node:stream';
import { libcServes } from '../../core/devices/cpu-baseline.ts';
import { unfitAsBuilder } from '../../core/planning/bundle-sourcing.ts';
import type { NativeArchive } from '../../core/protocol/build.ts';
import { enrolledAgents } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { notFound, RequestRefusal } from '../refusal.ts';
import type { Database, Transaction } from '../store/database.ts';
import { lockBuilds } from '../store/transaction-locks.ts';
import { WITH_BUILDER } from './build-records.ts';

/** The platforms whose probe and layer a builder has sent. Undefined for any other agent. */
export async function nativePartsOf(db: Database, agentId: string): Promise<string[] | undefined> {
  if ((await db.builder.count({ where: { agentId } })) === 0) return undefined;
  const held = await db.nativeBuild.findMany({ where: { agentId } });
  return held.map(({ platform }) => platform);
}

/** The C library that an approved builder links against for a platform. */
async function libcOf(db: Transaction, agentId: string, platform: string): Promise<string | null> {
  const [agent] = await enrolledAgents(db, { id: agentId });
  const unfit = agent && unfitAsBuilder(agent);
  if (unfit) throw new RequestRefusal(403, `This agent can't be a builder: ${unfit}.`);
  const toolchain = agent?.builder && agent.toolchains.find((it) => it.platform === platform);
  if (!toolchain)
    throw new RequestRefusal(403, `This agent is no approved builder for ${platform}.`);
  return toolchain.libc ?? null;
}

export async function receiveNativeParts(
  { db, bundles }: Lab,
  key: { agentId: string; platform: string },
  { archive, sha256 }: { archive: Readable; sha256: string },
): Promise<void> {
  await libcOf(db, key.agentId, key.platform);
  const bytes = await bundles.put(sha256, archive);
  await db.$transaction(async (tx) => {
    // The approval may have gone while the archive came.
    await lockBuilds(tx);
    const libc = await libcOf(tx, key.agentId, key.platform);
    await tx.nativeBuild.deleteMany({ where: key });
    await tx.nativeBuild.create({ data: { ...key, libc, sha256, bytes } });
  });
}

/** The latest that a host with this C library can run. */
export async function findNativeParts(
  db: Database,
  platform: string,
  libc: string | undefined,
): Promise<NativeArchive> {
  const all = await db.nativeBuild.findMany({
    where: { platform },
    orderBy: { at: 'desc' },
    include: WITH_BUILDER,
  });
  const found = all.find((parts) => libcServes(parts.libc ?? undefined, libc));
  if (found) return { archive: found, builder: found.agent.name };
  const wanted = all.length > 0 ? `${platform} with ${libc}` : platform;
  throw new RequestRefusal(
    404,
    `The lab has no probe for ${wanted}, since no approved builder for that has sent one. ` +
      'An admin approves one with `vklab builders approve`.',
  );
}

export async function openNativeParts(
  { db, bundles }: Lab,
  where: { platform: string; sha256: string },
): Promise<Readable> {
  const archive = (await db.nativeBuild.count({ where })) && (await bundles.get(where.sha256));
  if (archive) return archive;
  // Its builder finds it missing, and sends it again.
  await db.nativeBuild.deleteMany({ where });
  throw notFound('archive', where.sha256);
}
