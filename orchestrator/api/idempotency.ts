import { randomUUID } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { IDEMPOTENCY_HEADER } from '../../core/api/http-request.ts';
import { InputError } from '../../core/errors.ts';
import { knownCaller } from '../access/guard.ts';
import { hashOf } from '../identity/secrets.ts';
import type { Lab } from '../lab.ts';
import { RequestRefusal } from '../refusal.ts';
import { later } from '../store/database.ts';
import type { RequestReceipt } from '../store/idempotency-record.ts';

const KEY_HOURS = 24;
const MAX_KEY_LENGTH = 255;

type Request = Pick<FastifyRequest, 'caller' | 'headers' | 'url' | 'body'>;

/**
 * Gives what `create` gives, or what it gave for the same key before. Of two requests at once, the
 * second fails to store its receipt, which undoes all that it made.
 *
 * With `isRepeatOf`, a request that has no key is known by its content, as long as that holds of
 * what it made.
 */
export async function createOnce(
  { db }: Lab,
  request: Request,
  create: (receipt: RequestReceipt) => Promise<string>,
  isRepeatOf?: (outcome: string) => Promise<boolean>,
): Promise<string> {
  const key = keyOf(request);
  if (!key && !isRepeatOf) return create({ id: randomUUID(), store: async () => {} });

  const { tokenId, name } = knownCaller(request);
  const requestHash = hashOf(JSON.stringify([request.url, request.body ?? {}]));
  const id = hashOf(JSON.stringify([tokenId ?? name, key || { requestHash }]));
  const findOutcome = async (): Promise<string | undefined> => {
    const found = await db.idempotencyKey.findUnique({ where: { id } });
    if (!found || found.requestHash === requestHash) return found?.outcome;
    throw new RequestRefusal(
      422,
      'This Idempotency-Key was used for another request. Send a new one.',
    );
  };

  const longAgo = later(new Date(), -KEY_HOURS * 3600);
  await db.idempotencyKey.deleteMany({ where: { at: { lt: longAgo } } });
  const earlier = await findOutcome();
  if (earlier !== undefined) {
    if (key || (await isRepeatOf?.(earlier))) return earlier;
    await db.idempotencyKey.deleteMany({ where: { id, outcome: earlier } });
  }
  try {
    return await create({
      id,
      store: async (tx, outcome) => {
        await tx.idempotencyKey.create({ data: { id, requestHash, outcome } });
      },
    });
  } catch (error) {
    const outcome = await findOutcome();
    if (outcome === undefined) throw error;
    return outcome;
  }
}

function keyOf({ headers }: Request): string {
  const key = String(headers[IDEMPOTENCY_HEADER] ?? '');
  if (key.length <= MAX_KEY_LENGTH) return key;
  throw new InputError(`An Idempotency-Key has at most ${MAX_KEY_LENGTH} characters.`);
}
