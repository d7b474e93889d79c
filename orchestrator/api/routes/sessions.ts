import type { FastifyInstance } from 'fastify';
import type { Viewer } from '../../../core/protocol/sign-in.ts';
import { listActions } from '../../access/audit.ts';
import { callerOf, rightsOf } from '../../access/callers.ts';
import {
  checkSameOrigin,
  clearSessionCookie,
  sessionCookieOf,
  setSessionCookie,
} from '../../access/cookies.ts';
import { RightsUnknown } from '../../access/github-users.ts';
import { tokenIdOf } from '../../access/guard.ts';
import { oauthClientOf } from '../../access/oauth.ts';
import { PUBLIC, SUBMITTERS, WRITERS } from '../../access/rules.ts';
import { closeSession, createLink, openSession, redeem } from '../../access/sessions.ts';
import type { Caller } from '../../identity/rights.ts';
import type { Lab } from '../../lab.ts';
import { serve } from '../serve.ts';

export function sessionRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'GET /api/session', PUBLIC, async (request) => {
    try {
      return await describeViewer(lab, await callerOf(lab, request));
    } catch (error) {
      if (!(error instanceof RightsUnknown)) throw error;
      const user = { name: error.login, via: 'github' } as const;
      return { ...(await describeViewer(lab, null)), user, problem: error.message };
    }
  });

  serve(app, 'POST /api/session', { ...PUBLIC, action: 'sign-in' }, async (request, reply) => {
    const caller = await redeem(lab, request.body.secret);
    request.caller = caller;
    setSessionCookie(lab, reply, await openSession(lab, { tokenId: caller.tokenId }));
    return describeViewer(lab, caller);
  });

  serve(app, 'DELETE /api/session', PUBLIC, async (request, reply) => {
    const secret = sessionCookieOf(request);
    if (secret) {
      checkSameOrigin(lab, request);
      await closeSession(lab, secret);
    }
    clearSessionCookie(lab, reply);
  });

  serve(app, 'POST /api/session/links', { ...SUBMITTERS, action: 'create-link' }, (request) =>
    createLink(lab, tokenIdOf(request)),
  );

  serve(app, 'GET /api/actions', WRITERS, ({ rights, query }) =>
    listActions(lab.db, rights.act, query),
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
