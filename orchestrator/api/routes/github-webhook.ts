import { createHmac, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { InputError } from '../../../core/errors.ts';
import { originSchema, WEBHOOKS } from '../../../core/github/events.ts';
import { allowCommand } from '../../../core/protocol/github.ts';
import { PUBLIC } from '../../access/rules.ts';
import { recordEvent, servedNameOf } from '../../github/incoming-events.ts';
import type { Lab } from '../../lab.ts';
import { RequestRefusal } from '../../refusal.ts';
import { UNLIMITED } from '../rate-limits.ts';
import { serve } from '../serve.ts';

/** GitHub sends nothing larger. */
const MAX_PAYLOAD_BYTES = 25 * 2 ** 20;

export async function webhookRoute(app: FastifyInstance, lab: Lab): Promise<void> {
  await app.register(async (scope) => {
    // The signature is of the bytes as they were sent.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) =>
      done(null, body),
    );
    // GitHub does not send a refused delivery again.
    const options = { ...PUBLIC, ...UNLIMITED, bodyLimit: MAX_PAYLOAD_BYTES };
    serve(scope, 'POST /api/github/webhook', options, async ({ headers: sent, body }) => {
      const bytes = Buffer.isBuffer(body) ? body : Buffer.alloc(0);
      await verify(lab, bytes, sent['x-hub-signature-256'] ?? '');
      const message = await take(lab, sent['x-github-event'], sent['x-github-delivery'], bytes);
      return { message };
    });
  });
}

async function verify({ github }: Lab, body: Buffer, signature: string): Promise<void> {
  const secret = (await github.credentials())?.webhookSecret;
  if (!secret)
    throw new RequestRefusal(401, 'This lab has no webhook secret to check a delivery with.');
  const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
  const given = Buffer.from(signature);
  if (given.length === expected.length && timingSafeEqual(given, expected)) return;
  throw new RequestRefusal(401, "The signature is not that of the App's webhook secret.");
}

/** Says what became of the delivery, for GitHub's list of them. */
async function take(lab: Lab, name: string, id: string, body: Buffer): Promise<string> {
  const payload = parseJson(body);
  const schema = WEBHOOKS.get(name);
  if (!schema) return 'Ignored: the lab has no use for this event.';
  const { data: event, error } = schema.safeParse(payload);
  if (error) {
    const place = error.issues[0]?.path.join('.') || 'the body';
    throw new InputError(`This is no ${name} event: ${place} is missing or wrong.`);
  }
  const origin = originSchema.safeParse(payload).data;
  if (!origin) return 'Ignored: this concerns no repository that the lab can serve.';
  const { repository, installation } = origin;
  const served = await servedNameOf(lab, { ...repository, installationId: installation.id });
  if (!served) {
    return `Ignored: the lab does not serve this repository. Its admin can run: ${allowCommand(repository.full_name)}`;
  }
  if (!event) return 'Ignored: this asks nothing of the lab.';
  await recordEvent(lab, served, id, event);
  return 'Recorded.';
}

function parseJson(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    throw new InputError('The body is not JSON.');
  }
}
