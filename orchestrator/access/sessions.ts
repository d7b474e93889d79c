import { LINK_HOURS, SESSION_DAYS, type SignInLink } from '../../core/protocol/sign-in.ts';
import type { Caller } from '../identity/rights.ts';
import { hashOf, newSecret } from '../identity/secrets.ts';
import { identify } from '../identity/tokens.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { later } from '../store/database.ts';
import type { Session } from '../store/generated/client.ts';
import { personOf } from './github-users.ts';

const timeIn = ({ now }: Lab, seconds = 0): Date => later(new Date(now()), seconds);

/** Gives the secret for the browser's cookie. */
export async function openSession(
  lab: Lab,
  owner: Partial<Pick<Session, 'tokenId' | 'personId'>>,
): Promise<string> {
  const secret = newSecret('session');
  const expiresAt = timeIn(lab, SESSION_DAYS * 86_400);
  await lab.db.session.deleteMany({ where: { expiresAt: { lte: timeIn(lab) } } });
  await lab.db.session.create({ data: { hash: hashOf(secret), ...owner, expiresAt } });
  return secret;
}

export async function resumeSession(lab: Lab, secret: string): Promise<Caller | null> {
  const session = await lab.db.session.findUnique({
    where: { hash: hashOf(secret), expiresAt: { gt: timeIn(lab) } },
  });
  if (session?.tokenId) return identify(lab.db, { id: session.tokenId });
  return session?.personId ? personOf(lab, session.personId) : null;
}

export async function closeSession({ db }: Lab, secret: string): Promise<void> {
  await db.session.deleteMany({ where: { hash: hashOf(secret) } });
}

export async function createLink(lab: Lab, tokenId: string): Promise<SignInLink> {
  const secret = newSecret('link');
  const expiresAt = timeIn(lab, LINK_HOURS * 3600);
  await lab.db.signInLink.deleteMany({ where: { expiresAt: { lte: timeIn(lab) } } });
  await lab.db.signInLink.create({ data: { hash: hashOf(secret), tokenId, expiresAt } });
  return { secret, expiresAt: expiresAt.toISOString() };
}

/** The token that a secret stands for. A link's is used up by this. */
export async function redeem(lab: Lab, secret: string): Promise<Caller> {
  const hash = hashOf(secret);
  const linked = await useLink(lab, hash);
  const caller = await identify(lab.db, linked ? { id: linked } : { hash });
  if (!caller) {
    throw new RequestRefusal(
      401,
      secret.startsWith('vklab_link_')
        ? 'This link is used up or too old. "vklab dashboard" prints a new one.'
        : 'The lab does not know this token: it is wrong or revoked.',
    );
  }
  if (caller.kind === 'admin' || caller.kind === 'submit') return caller;
  throw new RequestRefusal(
    403,
    `This token is of kind ${caller.kind}. Sign in with admin or submit.`,
  );
}

async function useLink(lab: Lab, hash: string): Promise<string | undefined> {
  const where = { hash, expiresAt: { gt: timeIn(lab) } };
  const link = await lab.db.signInLink.findUnique({ where });
  // Of two requests at once, only one deletes it.
  const { count } = await lab.db.signInLink.deleteMany({ where });
  return count > 0 ? link?.tokenId : undefined;
}
