import type { Readable } from 'node:stream';
import { type FailedBuild, supplySchema } from '../../core/protocol/build.ts';
import { dropBuilds } from '../builds/build-records.ts';
import { withdrawIfSpared } from '../health/quarantine.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { databaseTime, type Transaction } from '../store/database.ts';
import type { Build, Prisma } from '../store/generated/client.ts';
import { type HeldAttempt, type LeaseClaim, whileHeld } from './held-leases.ts';

/** A lease reaches the builds that it names, and no other. */
async function buildOf(tx: Transaction, attempt: HeldAttempt, id: string): Promise<Build> {
  const supply = supplySchema.nullable().parse(attempt.supply);
  if (supply?.base.id !== id && supply?.head.id !== id) {
    throw new RequestRefusal(403, 'The lease names no such build.');
  }
  const build = await tx.build.findUnique({ where: { id } });
  if (build && build.state !== 'dropped') return build;
  throw new RequestRefusal(410, `The lab has dropped this build. ${build?.reason ?? ''}`.trim());
}

async function orderedBuildOf(tx: Transaction, attempt: HeldAttempt, id: string): Promise<Build> {
  const build = await buildOf(tx, attempt, id);
  if (build.attemptId !== attempt.id)
    throw new RequestRefusal(403, 'Another lease makes this build.');
  return build;
}

export async function receiveBundle(
  lab: Lab,
  claim: LeaseClaim,
  id: string,
  { archive, sha256, seconds }: { archive: Readable; sha256: string; seconds: number },
): Promise<void> {
  await whileHeld(lab, claim, (tx, attempt) => orderedBuildOf(tx, attempt, id));
  const bytes = await lab.bundles.put(sha256, archive);
  await deliver(lab, claim, id, { state: 'stored', sha256, bytes, seconds });
}

export function receiveFailure(
  lab: Lab,
  claim: LeaseClaim,
  id: string,
  failed: FailedBuild,
): Promise<void> {
  return deliver(lab, claim, id, { state: 'failed', failed, seconds: failed.seconds });
}

/** A second delivery changes nothing. */
async function deliver(
  lab: Lab,
  claim: LeaseClaim,
  id: string,
  outcome: Prisma.BuildUpdateManyMutationInput,
): Promise<void> {
  await whileHeld(lab, claim, async (tx, attempt) => {
    await orderedBuildOf(tx, attempt, id);
    const endedAt = await databaseTime(tx);
    await tx.build.updateMany({ where: { id, state: 'building' }, data: { ...outcome, endedAt } });
  });
  lab.log.info({ buildId: id, state: outcome.state }, 'A build arrived');
  await withdrawIfSpared(lab, claim);
  lab.send('dispatch');
}

export async function openBundle(lab: Lab, claim: LeaseClaim, id: string): Promise<Readable> {
  const { sha256 } = await whileHeld(lab, claim, (tx, attempt) => buildOf(tx, attempt, id));
  const archive = sha256 && (await lab.bundles.get(sha256));
  if (!archive) throw new RequestRefusal(410, "The lab's store has lost the archive.");
  return archive;
}

/** For a bundle that an agent found bad, or that its builder could not hand over. */
export async function dropBuild(
  lab: Lab,
  claim: LeaseClaim,
  id: string,
  reason: string,
): Promise<void> {
  try {
    await whileHeld(lab, claim, async (tx, attempt) => {
      await buildOf(tx, attempt, id);
      await dropBuilds(tx, { id }, reason);
    });
    lab.log.warn({ buildId: id, reason }, 'Dropped a build');
  } finally {
    // Also where the lab had dropped it first: the builder would go on to test.
    await withdrawIfSpared(lab, claim);
    lab.send('dispatch');
  }
}
