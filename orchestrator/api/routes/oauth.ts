import { randomBytes } from 'node:crypto';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { RouteQuery } from '../../../core/api/route-table.ts';
import { localPathSchema } from '../../../core/api/routes/access.ts';
import { InputError } from '../../../core/errors.ts';
import { cookieName, cookieOptions, setSessionCookie } from '../../access/cookies.ts';
import { callerFor, checkPerson } from '../../access/github-users.ts';
import { authorizationUrl, type OAuthFlow, stateOf, userOfCode } from '../../access/oauth.ts';
import { PUBLIC } from '../../access/rules.ts';
import { openSession } from '../../access/sessions.ts';
import type { Lab } from '../../lab.ts';
import { RequestRefusal } from '../../refusal.ts';
import { serve } from '../serve.ts';

const FLOW_SECONDS = 600;

export function oauthRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'GET /auth/github', PUBLIC, (request, reply) => {
    const { next } = request.query;
    const verifier = randomBytes(32).toString('hex');
    const options = { ...cookieOptions(lab, request), maxAge: FLOW_SECONDS };
    reply.setCookie(cookieName(request, 'github'), `${verifier} ${next}`, options);
    return redirectTo(reply, next, authorizationUrl(lab, flowOf(request, verifier)));
  });

  serve(app, 'GET /auth/github/callback', { ...PUBLIC, action: 'sign-in' }, (request, reply) => {
    const name = cookieName(request, 'github');
    const [verifier = '', path] = request.cookies[name]?.split(' ') ?? [];
    const next = localPathSchema.parse(path);
    reply.clearCookie(name, cookieOptions(lab, request));
    const signedIn = signIn(lab, reply, flowOf(request, verifier), request.query);
    const destination = signedIn.then(() => next);
    return redirectTo(reply, next, destination);
  });
}

function flowOf({ protocol, host }: FastifyRequest, verifier: string): OAuthFlow {
  return { verifier, origin: `${protocol}://${host}` };
}

async function signIn(
  lab: Lab,
  reply: FastifyReply,
  flow: OAuthFlow,
  { code, state }: RouteQuery<'GET /auth/github/callback'>,
): Promise<void> {
  if (!flow.verifier || state !== stateOf(flow)) {
    throw new InputError('That sign-in began elsewhere, or too long ago. Try again from here.');
  }
  if (!code) throw new InputError('The sign-in was called off on GitHub.');
  const person = await checkPerson(lab, await userOfCode(lab, flow, code));
  if (person.reads.length === 0 && !lab.settings.publicRead) {
    throw new InputError(`${person.login} has no role in any of this lab's repositories.`);
  }
  reply.request.caller = callerFor(person);
  setSessionCookie(lab, reply, await openSession(lab, { personId: person.id }));
}

/** A person is looking at this, so a failure goes back to the dashboard and is told there. */
async function redirectTo(
  reply: FastifyReply,
  page: string,
  destination: Promise<string>,
): Promise<FastifyReply> {
  const url = await destination.catch((error: unknown) => {
    if (!(error instanceof InputError || error instanceof RequestRefusal)) throw error;
    return `${page}#sign-in-failed=${encodeURIComponent(error.message)}`;
  });
  return reply.redirect(url);
}
