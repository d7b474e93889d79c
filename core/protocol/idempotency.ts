/** A request that makes something does so once for each value of this header. */
export const IDEMPOTENCY_HEADER = 'idempotency-key';

/** `randomUUID` is missing from a page that is served without TLS. */
export function newIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
