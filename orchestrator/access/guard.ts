import type { FastifyRequest } from 'fastify';
import type { TokenKind } from '../../core/protocol/token.ts';
import { Refusal } from '../refusal.ts';
import type { Database } from '../store/database.ts';
import { type Caller, identify } from './tokens.ts';

/** The kinds of token that may call a route. */
export type Access = 'public' | readonly TokenKind[];

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Nobody may call a route that leaves this out. */
    access?: Access;
  }
  interface FastifyRequest {
    caller: Caller | null;
  }
}

export const PUBLIC = { access: 'public' } as const;
export const ADMINS = { access: ['admin'] } as const;
export const SUBMITTERS = { access: ['admin', 'submit'] } as const;
export const JOINERS = { access: ['admin', 'join'] } as const;
export const AGENTS = { access: ['agent'] } as const;

/** Lets a request through or refuses it, before any of its body is read. */
export async function guard(db: Database, request: FastifyRequest): Promise<void> {
  const { access = [] } = request.routeOptions.config;
  if (access === 'public' || request.is404) return;

  const secret = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (!secret) throw new Refusal(401, 'This needs a token, sent as "Authorization: Bearer TOKEN".');
  const caller = await identify(db, secret);
  if (!caller) throw new Refusal(401, 'The lab does not know this token: it is wrong or revoked.');
  if (!access.includes(caller.kind)) {
    const needed = access.join(' or ') || 'none';
    throw new Refusal(403, `This token is of kind ${caller.kind}, and this needs: ${needed}.`);
  }
  request.caller = caller;
}

export function agentIdOf({ caller }: Pick<FastifyRequest, 'caller'>): string {
  if (!caller?.agentId) throw new Refusal(403, "This needs an agent's token.");
  return caller.agentId;
}
