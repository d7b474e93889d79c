import {
  createdTokenSchema,
  tokenListSchema,
  tokenRequestSchema,
} from '../../core/protocol/token.ts';
import { noteAction } from '../access/audit.ts';
import { ADMINS, administering } from '../access/rules.ts';
import { createToken, listTokens } from '../access/tokens.ts';
import { revoke } from '../fleet/enrolment.ts';
import type { Lab } from '../lab.ts';
import { type Api, idParams, NO_CONTENT } from './api.ts';

const tags = ['tokens'];

export function tokenRoutes(app: Api, lab: Lab): void {
  app.post(
    '/api/tokens',
    {
      config: administering('create-token'),
      schema: {
        tags,
        summary: 'Create a token. Its secret is shown only this once',
        body: tokenRequestSchema,
        response: { 201: createdTokenSchema },
      },
    },
    async (request, reply) => {
      const { kind, name } = request.body;
      const token = await createToken(lab.db, kind, name);
      noteAction(request, { subject: token.id, detail: `${kind}: ${name}` });
      return reply.status(201).send(token);
    },
  );

  app.get(
    '/api/tokens',
    {
      config: ADMINS,
      schema: { tags, summary: 'The tokens that work', response: { 200: tokenListSchema } },
    },
    async () => ({ tokens: await listTokens(lab.db) }),
  );

  app.delete(
    '/api/tokens/:id',
    {
      config: administering('revoke-token'),
      schema: { tags, summary: 'Revoke a token', params: idParams, response: NO_CONTENT },
    },
    async ({ params }, reply) => {
      await revoke(lab, params.id);
      return reply.status(204).send();
    },
  );
}
