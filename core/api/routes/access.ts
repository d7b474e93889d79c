import * as z from 'zod';
import { actionListSchema, actionQuerySchema } from '../../protocol/audit.ts';
import { signInLinkSchema, signInSchema, viewerSchema } from '../../protocol/sign-in.ts';
import {
  createdTokenSchema,
  tokenListSchema,
  tokenQuerySchema,
  tokenRequestSchema,
} from '../../protocol/token.ts';
import { NO_CONTENT, tagged } from './declaration.ts';

/** A page of this lab, or else its first. A browser would take `//` and `/\` for another host. */
export const localPathSchema = z
  .string()
  .max(2000)
  .regex(/^\/(?![/\\])[!"$-~]*$/)
  .catch('/');

export const TOKEN_ROUTES = tagged('tokens', {
  'POST /api/tokens': {
    summary: 'Create a token. Its secret is shown only this once',
    body: tokenRequestSchema,
    reply: createdTokenSchema,
    status: 201,
  },
  'GET /api/tokens': {
    summary: 'The tokens that are neither revoked nor expired, or all',
    query: tokenQuerySchema,
    reply: tokenListSchema,
  },
  'DELETE /api/tokens/:id': { summary: 'Revoke a token', reply: NO_CONTENT },
});

export const ACCESS_ROUTES = tagged('access', {
  'GET /api/session': { summary: 'Who I am, and what I may do', reply: viewerSchema },
  'POST /api/session': {
    summary: 'Sign in with a token or a link',
    body: signInSchema,
    reply: viewerSchema,
  },
  'DELETE /api/session': { summary: 'Sign out', reply: NO_CONTENT },
  'POST /api/session/links': {
    summary: 'Get the secret of a link that signs in',
    reply: signInLinkSchema,
    status: 201,
  },
  'GET /api/actions': {
    summary: 'The record of who did what',
    query: actionQuerySchema,
    reply: actionListSchema,
  },
  'GET /auth/github': {
    summary: 'Sign in with GitHub',
    query: z.object({ next: localPathSchema }),
  },
  'GET /auth/github/callback': {
    summary: 'Where GitHub sends back to',
    query: z.object({ code: z.string().optional(), state: z.string().optional() }),
  },
});
