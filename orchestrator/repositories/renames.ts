import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { expireRights } from '../identity/rights.ts';
import type { Lab } from '../lab.ts';
import { mirrorNameOf } from '../mirrors/mirrors.ts';
import type { Transaction } from '../store/database.ts';
import { hint } from '../store/live-updates.ts';
import { lockHistory } from '../store/transaction-locks.ts';

/** Years of history are millions of rows. */
const RENAME_TIMEOUT_MS = 30 * 60_000;

const withSuffix = (name: string): string => `${name}.former-${randomBytes(4).toString('hex')}`;

/** The present name of the repository that has or had this one. */
export async function currentName(db: Transaction, name: string): Promise<string> {
  return (await db.repositoryName.findUnique({ where: { name } }))?.renamedTo ?? name;
}

/** Moves all that the lab has of a repository. The old name then leads to the new, as on GitHub. */
export async function renameRepository(lab: Lab, from: string, to: string): Promise<void> {
  const where = { name: to };
  const isTaken =
    (await lab.db.repository.count({ where })) || (await lab.db.githubRepository.count({ where }));
  if (isTaken) await freeName(lab, to);
  await move(lab, from, to, { redirect: true });
  lab.log.info({ from, to }, 'A repository was renamed');
}

/** Frees a name for another repository. What the lab had under it is kept under a name of its own. */
export async function freeName(lab: Lab, name: string): Promise<void> {
  const keptAs = withSuffix(name);
  await move(lab, name, keptAs, { redirect: false });
  lab.log.warn({ name, keptAs }, "Another repository has taken a repository's name");
}

async function move(
  lab: Lab,
  from: string,
  to: string,
  { redirect }: { redirect: boolean },
): Promise<void> {
  const work = async (tx: Transaction): Promise<void> => {
    await tx.$executeRaw`SET LOCAL statement_timeout = 0`;
    await moveRows(tx, from, to);
    const taken = { name: to, mirror: await mirrorNameOf(tx, from) };
    const freed = { name: from, mirror: withSuffix(from), renamedTo: redirect ? to : null };
    await tx.repositoryName.deleteMany({ where: { name: { in: [from, to] } } });
    await tx.repositoryName.updateMany({ where: { renamedTo: from }, data: { renamedTo: to } });
    await tx.repositoryName.createMany({ data: [taken, freed] });
    await expireRights(tx);
    await hint(tx, { topic: 'repository', repository: to });
  };
  // An event that is being handled would start its run under the old name.
  await lab.locks.whileHolding(`events/${from}`, () =>
    lab.db.$transaction(work, { timeout: RENAME_TIMEOUT_MS }),
  );
  // This finds no schedule, and so takes the old name's times from the job scheduler.
  lab.send('nights', from);
}

async function moveRows(tx: Transaction, from: string, to: string): Promise<void> {
  await tx.repository.updateMany({ where: { name: from }, data: { name: to } });
  await tx.githubRepository.updateMany({ where: { name: from }, data: { name: to } });
  await tx.action.updateMany({ where: { repository: from }, data: { repository: to } });
  await lockHistory(tx, from);
  // The database is asked, so that no later table can be forgotten. The journal goes by mirror.
  const tables = await tx.$queryRaw<{ name: string }[]>`
    SELECT table_name::text AS name FROM information_schema.columns
    WHERE table_schema = current_schema() AND column_name = 'repositoryName'
      AND table_name <> 'MirrorChange'`;
  for (const { name } of tables) {
    const update = `UPDATE ${pg.escapeIdentifier(name)} SET "repositoryName" = $1 WHERE "repositoryName" = $2`;
    await tx.$executeRawUnsafe(update, to, from);
  }
}
