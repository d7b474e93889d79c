import * as z from 'zod';
import {
  appRepositoryListSchema,
  appRepositorySchema,
  setupLinkSchema,
  setupRequestSchema,
} from '../../protocol/github.ts';
import { NO_CONTENT, tagged } from './declaration.ts';

const deliveryHeadersSchema = z.looseObject({
  'x-github-event': z.string().max(64),
  'x-github-delivery': z.string().regex(/^[\w-]{1,128}$/, 'must be a GUID'),
  'x-hub-signature-256': z.string().optional(),
});

const setupQuerySchema = z.object({
  state: z.string().regex(/^[0-9a-f]{64}$/, 'must be as the link had it'),
});

export const GITHUB_ROUTES = tagged('github', {
  'POST /api/github/webhook': {
    summary: "Take a delivery that is signed with the App's webhook secret",
    headers: deliveryHeadersSchema,
    reply: z.object({ message: z.string() }),
    status: 202,
  },
  'POST /api/github/setup': {
    summary: 'Get a link that makes the GitHub App',
    body: setupRequestSchema,
    reply: setupLinkSchema,
    status: 201,
  },
  'GET /github/setup': {
    summary: 'The page behind that link, which needs its secret',
    query: setupQuerySchema,
  },
  'GET /github/created': {
    summary: 'Where GitHub sends back to',
    query: setupQuerySchema.extend({ code: z.string().regex(/^[\w-]{1,256}$/) }),
  },
  'GET /api/github/repositories': {
    summary: "The App's repositories, and which of them the lab serves",
    reply: appRepositoryListSchema,
  },
  'PUT /api/github/repositories/:name': {
    summary: 'Serve a repository',
    reply: appRepositorySchema,
  },
  'DELETE /api/github/repositories/:name': {
    summary: 'Stop serving it, and keep its data',
    reply: NO_CONTENT,
  },
});
