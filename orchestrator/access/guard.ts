import type { FastifyRequest } from 'fastify';
import type { Rights } from '../../core/protocol/sign-in.ts';
import type { TokenKind } from '../../core/protocol/token.ts';
import { type Caller, reaches, reachesNone } from '../identity/rights.ts';
import { refuseIfEnded } from '../identity/tokens.ts';
import type { Lab } from '../lab.ts';
import { notFound, RequestRefusal } from '../refusal.ts';
import { callerOf, rightsOf } from './callers.ts';
import type { RepositoryScope } from './rules.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Null for someone unknown, and on a public route. */
    caller: Caller | null;
    /** These two are set where the route's rule names a right, and has a scope. */
    rights: Rights;
    repository: string | null;
  }
}

/** Lets a request through or refuses it, before any of its body is read. */
export async function guard(lab: Lab, request: FastifyRequest): Promise<void> {
  const { access = [], checksJoinLimits } = request.routeOptions.config;
  if (access === 'public' || request.is404) return;
  const caller = await callerOf(lab, request);
  request.caller = caller;
  if (caller?.tokenState && !checksJoinLimits) refuseIfEnded(caller.tokenState);
  if (!('right' in access)) return checkKind(caller, access);

  const { right, scope } = access;
  if (!caller && !(right === 'read' && lab.settings.publicRead)) throw unknownCaller();
  if (caller?.kind) checkKind(caller, ['admin', 'submit']);
  request.rights = await rightsOf(lab, caller);
  if (reachesNone(request.rights.read) && !lab.settings.publicRead) {
    throw new RequestRefusal(403, "You have no role in any of this lab's repositories.");
  }
  request.repository = scope ? await readableRepository(lab, request, scope) : null;
  checkRight(request, right);
}

function unknownCaller(): RequestRefusal {
  return new RequestRefusal(401, 'Sign in, or send a token as "Authorization: Bearer TOKEN".');
}

function checkKind(caller: Caller | null, kinds: readonly TokenKind[]): void {
  if (!caller) throw unknownCaller();
  if (caller.kind && kinds.includes(caller.kind)) return;
  const held = caller.kind ? `This token is of kind ${caller.kind}` : 'You signed in with GitHub';
  throw new RequestRefusal(
    403,
    `${held}, and this needs a token of kind ${kinds.join(' or ') || 'none'}.`,
  );
}

/** What the caller may not read is answered as what does not exist. */
async function readableRepository(
  { db }: Lab,
  { params, rights }: FastifyRequest,
  { what, parameter, repositoryOf }: RepositoryScope,
): Promise<string> {
  const id = (params as Record<string, string | undefined>)[parameter] ?? '';
  const repository = await repositoryOf(db, id);
  if (repository === undefined || !reaches(rights.read, repository)) throw notFound(what, id);
  return repository;
}

function checkRight({ rights, repository }: FastifyRequest, right: keyof Rights): void {
  if (right === 'operate' && !rights.operate) {
    throw new RequestRefusal(403, "This needs an admin's token, or write access to a repository.");
  }
  if (right !== 'act') return;
  const allowed = repository === null ? !reachesNone(rights.act) : reaches(rights.act, repository);
  if (!allowed)
    throw new RequestRefusal(403, `This needs write access to ${repository ?? 'a repository'}.`);
}

export function agentIdOf({ caller }: Pick<FastifyRequest, 'caller'>): string {
  if (!caller?.agentId) throw new RequestRefusal(403, "This needs an agent's token.");
  return caller.agentId;
}

export function tokenIdOf({ caller }: Pick<FastifyRequest, 'caller'>): string {
  if (!caller?.tokenId) throw new RequestRefusal(403, 'This needs a token.');
  return caller.tokenId;
}

export function knownCaller({ caller }: Pick<FastifyRequest, 'caller'>): Caller {
  if (!caller) throw unknownCaller();
  return caller;
}

/** Who is acting: a login on GitHub, or the name of a token. */
export function actorOf(request: Pick<FastifyRequest, 'caller'>): string {
  return knownCaller(request).name;
}
