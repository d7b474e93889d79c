import { randomUUID } from 'node:crypto';
import {
  createdTokenSchema,
  isListed,
  tokenListSchema,
  tokenQuerySchema,
  tokenRequestSchema,
} from '../../../core/protocol/token.ts';
import { noteAction } from '../../access/audit.ts';
import { sessionCookieOf } from '../../access/cookies.ts';
import { revoke } from '../../access/enrolment.ts';
import { tokenIdOf } from '../../access/guard.ts';
import { ADMINS, administering } from '../../access/rules.ts';
import {
  createToken,
  derivedSecret,
  describeToken,
  hashOf,
  limitsOf,
  listTokens,
} from '../../identity/tokens.ts';
import type { Lab } from '../../lab.ts';
import type { Api } from '../api.ts';
import { idParams, NO_CONTENT } from '../api.ts';
import { createOnce } from '../idempotency.ts';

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
      const columns = { ...limitsOf(request.body), issuerId: tokenIdOf(request) };
      // The seed is stored, so the secret also takes what only the caller has.
      const credential = `${request.headers.authorization} ${sessionCookieOf(request)}`;
      const secretOf = (seed: string): string => derivedSecret(kind, credential, seed);
      const seed = await createOnce(lab, request, (receipt) =>
        lab.db.$transaction(async (tx) => {
          const seed = randomUUID();
          await receipt.store(tx, seed);
          await createToken(tx, kind, name, { ...columns, secret: secretOf(seed) });
          return seed;
        }),
      );
      const secret = secretOf(seed);
      const token = await lab.db.token.findUniqueOrThrow({ where: { hash: hashOf(secret) } });
      noteAction(request, { subject: token.id, detail: `${kind}: ${name}` });
      return reply.status(201).send({ ...describeToken(token), token: secret });
    },
  );

  app.get(
    '/api/tokens',
    {
      config: ADMINS,
      schema: {
        tags,
        summary: 'The tokens that are neither revoked nor expired, or all',
        querystring: tokenQuerySchema,
        response: { 200: tokenListSchema },
      },
    },
    async ({ query }) => {
      const tokens = await listTokens(lab.db);
      return { tokens: query.all ? tokens : tokens.filter(isListed) };
    },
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
