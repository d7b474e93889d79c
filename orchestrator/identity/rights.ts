import type { Rights } from '../../core/protocol/sign-in.ts';
import type { Token, TokenKind } from '../../core/protocol/token.ts';
import type { Transaction } from '../store/database.ts';

/** Who made a request: a token, a browser that signed in with one, or a person on GitHub. */
export interface Caller {
  name: string;
  via: 'token' | 'github';
  /** Null, as is the token's id, for a person on GitHub. */
  kind: TokenKind | null;
  tokenId: string | null;
  tokenState?: Token['state'];
  agentId: string | null;
  rights: Rights;
}

/** The repositories that a right covers: a list of names, or all. */
export type AllowedRepositories = Rights['read'];

export const NO_RIGHTS: Rights = { read: [], act: [], operate: false };

export const TOKEN_RIGHTS: Record<TokenKind, Rights> = {
  admin: { read: 'all', act: 'all', operate: true },
  submit: { read: 'all', act: 'all', operate: false },
  join: NO_RIGHTS,
  agent: NO_RIGHTS,
  metrics: NO_RIGHTS,
};

export function reaches(reach: AllowedRepositories, repository: string): boolean {
  return reach === 'all' || reach.includes(repository);
}

export function reachesNone(reach: AllowedRepositories): boolean {
  return reach !== 'all' && reach.length === 0;
}

/** After the lab's repositories change, each person's next request asks GitHub for their rights. */
export async function expireRights(db: Transaction): Promise<void> {
  await db.person.updateMany({ data: { checkedAt: new Date(0) } });
}

/** A Prisma filter on a repository's name. Undefined lets all through. */
export function within(reach: AllowedRepositories): { in: string[] } | undefined {
  return reach === 'all' ? undefined : { in: reach };
}
