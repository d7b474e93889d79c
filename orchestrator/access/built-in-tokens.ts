import { rm } from 'node:fs/promises';
import { InputError } from '../../core/errors.ts';
import { hashOf, newSecret } from '../identity/secrets.ts';
import { tokenFile } from '../local-lab-discovery.ts';
import type { Database } from '../store/database.ts';
import { readIfPresent, writePrivately } from '../store/files.ts';

export interface BuiltInTokens {
  adminToken: string;
  joinToken: string;
}

const VARIABLES = { admin: 'VKLAB_TOKEN', join: 'VKLAB_JOIN_TOKEN' } as const;

/** For replicas. Each would generate tokens of its own, and retire those of the others. */
export function requireSuppliedTokens({ adminToken, joinToken }: Partial<BuiltInTokens>): void {
  if (adminToken && joinToken) return;
  throw new InputError(
    `With VKLAB_S3_URL, set ${VARIABLES.admin} and ${VARIABLES.join} too, the same on every replica.`,
  );
}

type TokenSettings = Partial<BuiltInTokens> & { dataFolder: string };

/** The operator's tokens, or else the data folder's, or else new ones. */
export async function chooseBuiltInTokens(given: TokenSettings): Promise<BuiltInTokens> {
  const own = async (kind: keyof typeof VARIABLES): Promise<string> =>
    (await readIfPresent(tokenFile(given.dataFolder, kind))) || newSecret(kind);
  return {
    adminToken: given.adminToken ?? (await own('admin')),
    joinToken: given.joinToken ?? (await own('join')),
  };
}

/** Makes the chosen tokens work, and retires those they replace. */
export async function installBuiltInTokens(
  db: Database,
  given: TokenSettings,
  chosen: BuiltInTokens,
): Promise<void> {
  for (const kind of ['admin', 'join'] as const) {
    const supplied = given[`${kind}Token`] !== undefined;
    await install(db, given.dataFolder, { kind, secret: chosen[`${kind}Token`], supplied });
  }
}

async function install(
  db: Database,
  dataFolder: string,
  { kind, secret, supplied }: { kind: keyof typeof VARIABLES; secret: string; supplied: boolean },
): Promise<void> {
  const file = tokenFile(dataFolder, kind);
  const kept = await readIfPresent(file);
  const hash = hashOf(secret);

  // The same variable tells commands which token to send, so a shell may hold a lesser one.
  const known = await db.token.findUnique({ where: { hash } });
  if (known && !(known.builtIn && known.kind === kind)) {
    const source = supplied ? VARIABLES[kind] : file;
    throw new InputError(
      `${source} holds this lab's ${known.kind} token "${known.name}", which can't become its built-in ${kind} token. Unset it, or choose a new secret.`,
    );
  }
  await db.$transaction([
    db.token.deleteMany({ where: { kind, builtIn: true, hash: { not: hash } } }),
    db.token.createMany({
      data: { kind, hash, name: 'built-in', builtIn: true },
      skipDuplicates: true,
    }),
  ]);
  if (secret !== kept) await (supplied ? rm(file, { force: true }) : writePrivately(file, secret));
}
