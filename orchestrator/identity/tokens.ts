import { InputError } from '../../core/errors.ts';
import {
  INVITE_LIMITS,
  type Token,
  type TokenKind,
  type TokenRequest,
} from '../../core/protocol/token.ts';
import { notFound, RequestRefusal } from '../refusal.ts';
import { later, type Transaction } from '../store/database.ts';
import { Prisma, type Token as TokenRow } from '../store/generated/client.ts';
import { type Caller, TOKEN_RIGHTS } from './rights.ts';
import { hashOf, newSecret } from './secrets.ts';

type Limits = Pick<TokenRow, 'expiresAt' | 'usesLeft'>;

function stateOf({
  revokedAt,
  expiresAt,
  usesLeft,
}: Limits & Pick<TokenRow, 'revokedAt'>): Token['state'] {
  if (revokedAt) return 'revoked';
  if (expiresAt && expiresAt <= new Date()) return 'expired';
  return usesLeft === 0 ? 'used' : 'active';
}

export function describeToken(row: TokenRow): Token {
  const { id, kind, name, builtIn, issuerId, usesLeft } = row;
  const createdAt = row.createdAt.toISOString();
  const expiresAt = row.expiresAt?.toISOString() ?? null;
  return { id, kind, name, createdAt, builtIn, issuerId, expiresAt, usesLeft, state: stateOf(row) };
}

export function refuseIfEnded(state: Token['state']): void {
  if (state === 'active') return;
  const what = { used: 'is used up', expired: 'has expired', revoked: 'was revoked' }[state];
  throw new RequestRefusal(401, `This join token ${what}. "vklab invite NAME" makes a new one.`);
}

export function limitsOf(request: TokenRequest): Limits {
  const { kind, uses = INVITE_LIMITS.uses, hours = INVITE_LIMITS.hours } = request;
  if (kind === 'join') {
    return { usesLeft: uses, expiresAt: hours === null ? null : later(new Date(), hours * 3600) };
  }
  if (request.uses || request.hours) throw new InputError('Only a join token has uses or hours.');
  return { usesLeft: null, expiresAt: null };
}

export function createToken(
  db: Transaction,
  kind: TokenKind,
  name: string,
  {
    secret = newSecret(kind),
    ...rest
  }: Partial<Limits & Pick<TokenRow, 'issuerId'> & { secret: string }> = {},
): Promise<TokenRow> {
  return db.token.create({ data: { kind, name, hash: hashOf(secret), ...rest } });
}

export async function listTokens(db: Transaction): Promise<Token[]> {
  const include = { agent: { select: { id: true } } };
  const rows = await db.token.findMany({ include, orderBy: { id: 'asc' } });
  return rows.map((row) => ({ ...describeToken(row), agentId: row.agent?.id }));
}

/** Gives the id of the agent that held the token, if one did. */
export async function revokeToken(db: Transaction, id: string): Promise<string | null> {
  const token = await db.token.findUnique({ where: { id }, include: { agent: true } });
  if (!token) throw notFound('token', id);
  if (token.builtIn) {
    throw new InputError(
      `This token would be back at the next start. To replace it, delete tokens/${token.kind} in the data folder or change its variable, and restart the lab.`,
    );
  }
  await db.token.updateMany({ where: { id, revokedAt: null }, data: { revokedAt: new Date() } });
  return token.agent?.id ?? null;
}

type Holder = Pick<TokenRow, 'id' | 'name' | 'kind' | 'builtIn' | 'revokedAt'> &
  Limits &
  Pick<Caller, 'agentId'>;

export async function identify(
  db: Transaction,
  which: { hash: string } | { id: string },
): Promise<Caller | null> {
  // Every request asks this, and Prisma would make two queries of it.
  const named = 'hash' in which ? Prisma.sql`hash = ${which.hash}` : Prisma.sql`t.id = ${which.id}`;
  const [token] = await db.$queryRaw<Holder[]>`
    SELECT t.id, t.name, kind::text, "builtIn", "revokedAt", "expiresAt", "usesLeft",
      a.id AS "agentId"
    FROM "Token" t LEFT JOIN "Agent" a ON a."tokenId" = t.id
    WHERE ${named} AND "revokedAt" IS NULL`;
  if (!token) return null;
  const { id: tokenId, kind, agentId } = token;
  const name = token.builtIn ? kind : token.name;
  const rights = TOKEN_RIGHTS[kind];
  return { name, via: 'token', kind, tokenId, agentId, rights, tokenState: stateOf(token) };
}
