import { randomUUID } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { isListed } from '../../../core/protocol/token.ts';
import { noteAction } from '../../access/audit.ts';
import { sessionCookieOf } from '../../access/cookies.ts';
import { revoke } from '../../access/enrolment.ts';
import { tokenIdOf } from '../../access/guard.ts';
import { ADMINS, administering } from '../../access/rules.ts';
import { derivedSecret, hashOf } from '../../identity/secrets.ts';
import { createToken, describeToken, limitsOf, listTokens } from '../../identity/tokens.ts';
import type { Lab } from '../../lab.ts';
import { createOnce } from '../idempotency.ts';
import { serve } from '../serve.ts';

export function tokenRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'POST /api/tokens', administering('create-token'), async (request) => {
    const { kind, name } = request.body;
    noteAction(request, { detail: `${kind}: ${name}` });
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
    noteAction(request, { subject: token.id });
    return { ...describeToken(token), token: secret };
  });

  serve(app, 'GET /api/tokens', ADMINS, async ({ query }) => {
    const tokens = await listTokens(lab.db);
    return { tokens: query.all ? tokens : tokens.filter(isListed) };
  });

  serve(app, 'DELETE /api/tokens/:id', administering('revoke-token'), ({ params }) =>
    revoke(lab, params.id),
  );
}
