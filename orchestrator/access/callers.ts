import type { FastifyRequest } from 'fastify';
import type { Rights } from '../../core/protocol/sign-in.ts';
import { type Caller, NO_RIGHTS } from '../identity/rights.ts';
import { hashOf } from '../identity/secrets.ts';
import { identify } from '../identity/tokens.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { checkSameOrigin, sessionCookieOf } from './cookies.ts';
import { resumeSession } from './sessions.ts';

/** A wrong token is refused. A session that has ended counts as no caller. */
export async function callerOf(lab: Lab, request: FastifyRequest): Promise<Caller | null> {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (token) {
    const caller = await identify(lab.db, { hash: hashOf(token) });
    if (caller) return caller;
    throw new RequestRefusal(401, 'The lab does not know this token: it is wrong or revoked.');
  }
  const session = sessionCookieOf(request);
  if (!session) return null;
  checkSameOrigin(lab, request);
  return resumeSession(lab, session);
}

/** The caller's own rights, with those that everyone has. */
export async function rightsOf(lab: Lab, caller: Caller | null): Promise<Rights> {
  const own = caller?.rights ?? NO_RIGHTS;
  if (own.read === 'all') return own;
  return { ...own, read: [...new Set([...own.read, ...(await publicRepositories(lab))])] };
}

/** Only GitHub can say that a repository is not private, and its word holds only for a while. */
export async function publicRepositories({ db, github, settings }: Lab): Promise<string[]> {
  if (!settings.publicRead) return [];
  const rows = await db.githubRepository.findMany({
    where: { ...github.served, publicUntil: { gt: new Date(github.now()) } },
    select: { name: true },
  });
  return rows.map(({ name }) => name);
}
