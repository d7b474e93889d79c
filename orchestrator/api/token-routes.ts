import {
  createdTokenSchema,
  tokenListSchema,
  tokenRequestSchema,
} from '../../core/protocol/token.ts';
import { ADMINS } from '../access/rules.ts';
import { createToken, listTokens } from '../access/tokens.ts';
import { revoke } from '../fleet/enrolment.ts';
import type { Lab } from '../lab.ts';
import { type Api, idParams, NO_CONTENT } from './api.ts';

const tags = ['tokens'];
const config = ADMINS;

export function tokenRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/tokens',
    {
      config,
      schema: {
        tags,
        summary: 'Create a token. Its secret is shown only this once',
        body: tokenRequestSchema,
        response: { 201: createdTokenSchema },
      },
    },
    async ({ body }, reply) => {
      return reply.status(201).send(await createToken(lab.db, body.kind, body.name));
    },
  );

  app.get(
    '/api/tokens',
    {
      config,
      schema: { tags, summary: 'The tokens that work', response: { 200: tokenListSchema } },
    },
    async () => ({ tokens: await listTokens(lab.db) }),
  );

  app.delete(
    '/api/tokens/:id',
    { config, schema: { tags, summary: 'Revoke a token', params: idParams, response: NO_CONTENT } },
    async ({ params }, reply) => {
      await revoke(lab, params.id);
      return reply.status(204).send();
    },
  );
}
