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

export type Reach = Rights['read'];

export const NO_RIGHTS: Rights = { read: [], act: [], operate: false };

export const TOKEN_RIGHTS: Record<TokenKind, Rights> = {
  admin: { read: 'all', act: 'all', operate: true },
  submit: { read: 'all', act: 'all', operate: false },
  join: NO_RIGHTS,
  agent: NO_RIGHTS,
  metrics: NO_RIGHTS,
};

export function reaches(reach: Reach, repository: string): boolean {
  return reach === 'all' || reach.includes(repository);
}

export function reachesNone(reach: Reach): boolean {
  return reach !== 'all' && reach.length === 0;
}

/** Has GitHub asked again at everyone's next request, since the lab's repositories have changed. */
export async function expireRights(db: Transaction): Promise<void> {
  await db.person.updateMany({ data: { checkedAt: new Date(0) } });
}

/** A Prisma filter on a repository's name. Undefined lets all through. */
export function within(reach: Reach): { in: string[] } | undefined {
  return reach === 'all' ? undefined : { in: reach };
}
