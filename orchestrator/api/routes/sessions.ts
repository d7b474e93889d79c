import { actionListSchema, actionQuerySchema } from '../../../core/protocol/audit.ts';
import {
  signInLinkSchema,
  signInSchema,
  type Viewer,
  viewerSchema,
} from '../../../core/protocol/session.ts';
import { listActions } from '../../access/audit.ts';
import { callerOf, rightsOf } from '../../access/callers.ts';
import {
  checkSameOrigin,
  clearSessionCookie,
  sessionCookieOf,
  setSessionCookie,
} from '../../access/cookies.ts';
import { tokenIdOf } from '../../access/guard.ts';
import { oauthClientOf } from '../../access/oauth.ts';
import { PUBLIC, SUBMITTERS, WRITERS } from '../../access/rules.ts';
import { closeSession, createLink, openSession, redeem } from '../../access/sessions.ts';
import type { Caller } from '../../identity/rights.ts';
import type { Lab } from '../../lab.ts';
import { type Api, NO_CONTENT } from '../api.ts';

const tags = ['access'];
const response = { 200: viewerSchema };

export function sessionRoutes(app: Api, lab: Lab): void {
  app.get(
    '/api/session',
    { config: PUBLIC, schema: { tags, summary: 'Who I am, and what I may do', response } },
    async (request) => describeViewer(lab, await callerOf(lab, request)),
  );

  app.post(
    '/api/session',
    {
      config: { ...PUBLIC, action: 'sign-in' },
      schema: { tags, summary: 'Sign in with a token or a link', body: signInSchema, response },
    },
    async (request, reply) => {
      const caller = await redeem(lab, request.body.secret);
      request.caller = caller;
      setSessionCookie(lab, reply, await openSession(lab, { tokenId: caller.tokenId }));
      return describeViewer(lab, caller);
    },
  );

  app.delete(
    '/api/session',
    { config: PUBLIC, schema: { tags, summary: 'Sign out', response: NO_CONTENT } },
    async (request, reply) => {
      const secret = sessionCookieOf(request);
      if (secret) {
        checkSameOrigin(lab, request);
        await closeSession(lab, secret);
      }
      clearSessionCookie(lab, reply);
      return reply.status(204).send();
    },
  );

  app.post(
    '/api/session/links',
    {
      config: { ...SUBMITTERS, action: 'create-link' },
      schema: { tags, summary: 'Get a link that signs in', response: { 201: signInLinkSchema } },
    },
    async (request, reply) => {
      return reply.status(201).send(await createLink(lab, tokenIdOf(request)));
    },
  );

  app.get(
    '/api/actions',
    {
      config: WRITERS,
      schema: {
        tags,
        summary: 'The record of who did what',
        querystring: actionQuerySchema,
        response: { 200: actionListSchema },
      },
    },
    ({ rights, query }) => listActions(lab.db, rights.act, query),
  );
}

async function describeViewer(lab: Lab, caller: Caller | null): Promise<Viewer> {
  return {
    user: caller && { name: caller.name, via: caller.via },
    rights: await rightsOf(lab, caller),
    publicRead: lab.settings.publicRead,
    githubSignIn: (await oauthClientOf(lab)) !== null,
  };
}
