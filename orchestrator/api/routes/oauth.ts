import { randomBytes } from 'node:crypto';
import type { FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod';
import { InputError } from '../../../core/errors.ts';
import { cookieName, cookieOptions, setSessionCookie } from '../../access/cookies.ts';
import type { Flow } from '../../access/oauth.ts';
import { authorizationUrl, stateOf, whoHas } from '../../access/oauth.ts';
import { callerFor, checkPerson } from '../../access/people.ts';
import { PUBLIC } from '../../access/rules.ts';
import { openSession } from '../../access/sessions.ts';
import { CALLBACK_PATH } from '../../github/app-setup.ts';
import type { Lab } from '../../lab.ts';
import { RequestRefusal } from '../../refusal.ts';
import type { Api } from '../api.ts';

const FLOW_SECONDS = 600;

/** A browser would take `//` and `/\` for another host. */
const ownPath = z
  .string()
  .max(2000)
  .regex(/^\/(?![/\\])[!"$-~]*$/)
  .catch('/');

const tags = ['access'];
const answer = z.object({ code: z.string().optional(), state: z.string().optional() });

export function oauthRoutes(app: Api, lab: Lab): void {
  app.get(
    '/auth/github',
    {
      config: PUBLIC,
      schema: { tags, summary: 'Sign in with GitHub', querystring: z.object({ next: ownPath }) },
    },
    (request, reply) => {
      const { next } = request.query;
      const verifier = randomBytes(32).toString('hex');
      const options = { ...cookieOptions(lab, request), maxAge: FLOW_SECONDS };
      reply.setCookie(cookieName(request, 'github'), `${verifier} ${next}`, options);
      return sendOn(reply, next, authorizationUrl(lab, flowOf(request, verifier)));
    },
  );

  app.get(
    CALLBACK_PATH,
    {
      config: { ...PUBLIC, action: 'sign-in' },
      schema: { tags, summary: 'Where GitHub sends back to', querystring: answer },
    },
    (request, reply) => {
      const name = cookieName(request, 'github');
      const [verifier = '', path] = request.cookies[name]?.split(' ') ?? [];
      const next = ownPath.parse(path);
      reply.clearCookie(name, cookieOptions(lab, request));
      const signedIn = signIn(lab, reply, flowOf(request, verifier), request.query);
      const destination = signedIn.then(() => next);
      return sendOn(reply, next, destination);
    },
  );
}

function flowOf({ protocol, host }: FastifyRequest, verifier: string): Flow {
  return { verifier, origin: `${protocol}://${host}` };
}

async function signIn(
  lab: Lab,
  reply: FastifyReply,
  flow: Flow,
  { code, state }: z.infer<typeof answer>,
): Promise<void> {
  if (!flow.verifier || state !== stateOf(flow)) {
    throw new InputError('That sign-in began elsewhere, or too long ago. Try again from here.');
  }
  if (!code) throw new InputError('The sign-in was called off on GitHub.');
  const person = await checkPerson(lab, await whoHas(lab, flow, code));
  if (person.reads.length === 0 && !lab.settings.publicRead) {
    throw new InputError(`${person.login} has no role in any of this lab's repositories.`);
  }
  reply.request.caller = callerFor(person);
  setSessionCookie(lab, reply, await openSession(lab, { personId: person.id }));
}

/** A person is looking at this, so a failure goes back to the dashboard and is told there. */
async function sendOn(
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
