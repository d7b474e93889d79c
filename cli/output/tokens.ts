import { groupBy } from '../../core/group-by.ts';
import type { Token } from '../../core/protocol/token.ts';
import { printable } from '../../core/reports/document.ts';
import { count } from '../../core/text-format.ts';
import { tableOf } from './table.ts';

export const isActive = ({ state }: Token): boolean => state === 'active';

/** Such as `1 agent until 2027-03-01 12:00 UTC`. Only a join token has limits. */
export function describeLimits({ kind, usesLeft, expiresAt }: Token): string {
  if (kind !== 'join') return '';
  if (usesLeft === 0) return 'used up';
  const agents = usesLeft === null ? 'any number of agents' : count(usesLeft, 'agent');
  return expiresAt ? `${agents} until ${expiresAt.slice(0, 16).replace('T', ' ')} UTC` : agents;
}

/** What still has access once this token is revoked, and how to end it. */
export function describeRemainingAccess(revoked: Token, all: Token[]): string[] {
  if (revoked.kind === 'agent') {
    const issuer = all.find(({ id }) => id === revoked.issuerId);
    const stays = 'That agent stays out until it is given a new invite.';
    return issuer && isActive(issuer) ? [stays, ...describeIssuer(issuer)] : [stays];
  }
  const hasSessions = revoked.kind === 'admin' || revoked.kind === 'submit';
  const ended = hasSessions
    ? ['Its dashboard sessions and sign-in links have ended. Runs that it started go on.']
    : [];
  const issued = issuedBy(revoked, all).filter(isActive);
  if (issued.length === 0) return [...ended, 'No agent or token that it let in has access.'];
  return [...ended, 'These came from it, and still have access:', tableToRevoke(issued)];
}

function describeIssuer(issuer: Token): string[] {
  const risk = 'Whoever holds it can enrol a machine under another name';
  if (!issuer.builtIn) {
    return [`The token that enrolled it still works. ${risk}:`, tableToRevoke([issuer])];
  }
  return [
    `It enrolled with the built-in ${issuer.kind} token. ${risk}.`,
    `To replace it, delete tokens/${issuer.kind} in the data folder or change its variable, and restart the lab.`,
  ];
}

/** The tokens that it issued, those that they issued, and so on. */
function issuedBy(token: Token, all: Token[]): Token[] {
  const byIssuer = groupBy(all, ({ issuerId }) => issuerId);
  const from = ({ id }: Token): Token[] =>
    (byIssuer.get(id) ?? []).flatMap((issued) => [issued, ...from(issued)]);
  return from(token);
}

function tableToRevoke(tokens: Token[]): string {
  const rows = tokens.map(({ name, kind, id }) => [
    printable(name),
    kind,
    `vklab token revoke ${id}`,
  ]);
  return tableOf(['Name', 'Kind', 'To end it'], rows);
}
