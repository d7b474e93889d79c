import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { SESSION_DAYS } from '../../core/protocol/sign-in.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';

/** Browsers keep cookies by host alone, so without the port two labs would share one. */
export function cookieName({ port }: FastifyRequest, purpose: 'session' | 'github'): string {
  return port ? `vklab_${purpose}_${port}` : `vklab_${purpose}`;
}

/** Lax, so that a link from a check opens signed in. */
export function cookieOptions(
  { github }: Lab,
  { host, headers }: FastifyRequest,
): CookieSerializeOptions {
  // TLS ends at a proxy. A forged header could only make the forger's own cookie stricter.
  const secure =
    github.settings.publicUrl === `https://${host}` || headers['x-forwarded-proto'] === 'https';
  return { path: '/', httpOnly: true, sameSite: 'lax', secure };
}

export function sessionCookieOf(request: FastifyRequest): string | undefined {
  return request.cookies[cookieName(request, 'session')];
}

export function setSessionCookie(lab: Lab, reply: FastifyReply, secret: string): void {
  const options = { ...cookieOptions(lab, reply.request), maxAge: SESSION_DAYS * 86_400 };
  reply.setCookie(cookieName(reply.request, 'session'), secret, options);
}

export function clearSessionCookie(lab: Lab, reply: FastifyReply): void {
  reply.clearCookie(cookieName(reply.request, 'session'), cookieOptions(lab, reply.request));
}

/** SameSite is not enough: another port or subdomain is the same site. No page can forge Origin. */
export function checkSameOrigin({ github }: Lab, { method, headers, host }: FastifyRequest): void {
  if (method === 'GET' || method === 'HEAD') return;
  const { publicUrl } = github.settings;
  const own = [`http://${host}`, `https://${host}`, publicUrl && new URL(publicUrl).origin];
  if (headers.origin && own.includes(headers.origin)) return;
  throw new RequestRefusal(403, "A browser may act only from the lab's own pages.");
}
